"""Run by a peer's own Python: peers.py TASK Q M, on the arrays in peer.npz. Prints its figures."""

import sys
import time

import numpy as np


def fastest(evaluate, repeats=4):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        evaluate()
        seconds.append(time.perf_counter() - began)
    return [min(seconds)]


def gpy_model(Q, M, Y, X=None):
    import GPy
    kernel = GPy.kern.RBF(Q, ARD=True)
    if X is None:
        return GPy.models.BayesianGPLVM(Y - Y.mean(0), Q, num_inducing=M, kernel=kernel)
    return GPy.models.SparseGPRegression(X, Y - Y.mean(0), kernel, num_inducing=M)


def gpy_evaluation(Q, M, **arrays):
    """The parameters move each time, or GPy would answer from its cache."""
    model = gpy_model(Q, M, **arrays)
    x = model.optimizer_array.copy()
    return fastest(lambda: model._objective_grads(x + 1e-4 * np.random.randn(x.size)))


def gpy_fit(Q, M, Y):
    """Its final bound, the seconds to it, and the evaluations."""
    began = time.perf_counter()
    model = gpy_model(Q, M, Y)
    result = model.optimize("lbfgsb", max_iters=10000)
    return float(np.sum(model.log_likelihood())), time.perf_counter() - began, result.funct_eval


def gpflow_evaluation(Q, M, Y):
    import gpflow
    import tensorflow as tf
    mean = np.random.randn(len(Y), Q)
    model = gpflow.models.BayesianGPLVM(Y - Y.mean(0), mean, np.full(mean.shape, 0.1), inducing_variable=mean[:M],
                                        kernel=gpflow.kernels.RBF(lengthscales=np.ones(Q)))

    @tf.function(jit_compile=True)
    def gradients():
        return tf.gradients(model.training_loss(), model.trainable_variables)

    return fastest(lambda: [part.numpy() for part in gradients()])


if __name__ == "__main__":
    np.random.seed(0)
    print(*globals()[sys.argv[1]](int(sys.argv[2]), int(sys.argv[3]), **np.load("peer.npz")))
