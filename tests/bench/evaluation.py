"""One evaluation inside a real fit, optimiser included, beside the peers' on one core."""

import numpy as np

from bench.timing import ask_peer, step_seconds
from support.cases import manifold
from support.program import ardent, save_table


def beside(theirs, ours):
    if theirs is None:
        return f"{1e3 * ours:.0f} ms; the peer could not run"
    return f"{theirs[0] / ours:.1f} times ({1e3 * ours:.0f} ms against {1e3 * theirs[0]:.0f} ms)"


def measure():
    rng = np.random.default_rng(1)
    Y = manifold(rng, 10_000, 50, 10)
    fit = dict(data=save_table("y", Y), latent_dims=10, inducing=100)
    ours, gpy = step_seconds(20, **fit), ask_peer("gpy", "evaluation", 10, 100, Y=Y)
    yield "GP-LVM evaluation, N=10,000 D=50 Q=10 M=100, against GPy", beside(gpy, ours), "12, towards 20"
    if "avx512" in ardent("fit", max_evals=1, out="probe", **fit):
        yield "The same with `--simd avx2`", beside(gpy, step_seconds(20, simd="avx2", **fit)), ""
    yield "The same against GPflow with XLA", beside(ask_peer("gpflow", "evaluation", 10, 100, Y=Y), ours), ""

    X = rng.normal(size=(100_000, 8))
    Y = np.sin(X[:, :1]) + X[:, 1:2] * X[:, 2:3] + 0.1 * rng.normal(size=(len(X), 1))
    ours = step_seconds(12, model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=100)
    yield ("Sparse GP evaluation, N=100,000 Q=8 M=100, against GPy",
           beside(ask_peer("gpy", "evaluation", 8, 100, Y=Y, X=X), ours), "3")
    yield "The same against GPyTorch's SGPR", beside(ask_peer("gpytorch", "evaluation", 8, 100, Y=Y, X=X), ours), ""

    X, Y = X[:36_000], Y[:36_000]
    ours = step_seconds(6, model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=512)
    yield ("Sparse GP evaluation, N=36,000 Q=8 M=512, against GPyTorch's SGPR",
           beside(ask_peer("gpytorch", "evaluation", 8, 512, Y=Y, X=X), ours), "")
