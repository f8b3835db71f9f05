"""Generated data with known structure, and the comparison with the oracle."""

import h5py
import numpy as np

from support import oracle
from support.program import ardent, load, save_model

GP_GRADIENTS = ["inducing", "ard", "signal_var", "noise_var"]
GPLVM_GRADIENTS = ["latent_mean", "latent_var", *GP_GRADIENTS]


def smooth(rng, X, D):
    """D smooth functions of the columns of X."""
    Q = X.shape[1]
    waves = np.cos(X @ rng.normal(size=(Q, 60)) * 0.6 / np.sqrt(Q) + rng.uniform(0, 2 * np.pi, 60))
    return waves @ rng.normal(size=(60, D)) / np.sqrt(30)


def manifold(rng, N, D, Q, noise=0.05):
    """D smooth functions of Q hidden coordinates, plus noise."""
    return smooth(rng, rng.normal(size=(N, Q)), D) + noise * rng.normal(size=(N, D))


def processes(rng, gaps, timescales):
    """Ornstein-Uhlenbeck paths of unit variance, one a column. An infinite gap starts a sequence."""
    a = np.exp(-np.asarray(gaps)[:, None] / timescales)
    X = rng.normal(size=a.shape)
    for n in range(1, len(X)):
        X[n] = a[n] * X[n - 1] + np.sqrt(1 - a[n] ** 2) * X[n]
    return X


def wandering(rng, N, timescales, noise, columns=12, gaps=1.0):
    """Columns of unit variance that follow such paths: with noise, and without."""
    F = smooth(rng, processes(rng, np.broadcast_to(gaps, N), timescales), columns)
    F /= F.std(0)
    return F + noise * rng.normal(size=F.shape), F


def two_views(rng, N, noise=0.05, X=None):
    """One shared dimension, one private to each view, and very different units."""
    X = rng.normal(size=(N, 3)) if X is None else X
    return (smooth(rng, X[:, [0, 1]], 12) + noise * rng.normal(size=(N, 12)),
            100 * (smooth(rng, X[:, [0, 2]], 8) + noise * rng.normal(size=(N, 8))))


def network(rng, n, m, hidden, factors):
    """Outputs and inputs [n, m] of the recorded part of a network, and its true parameters."""
    A = rng.normal(size=(m + hidden, factors)) / np.sqrt(factors)
    mean = 0.5 * rng.normal(size=m + hidden)
    X = mean + rng.normal(size=(n, m + hidden))
    Y = (X + X @ A @ A.T)[:, :m] + 0.3 * rng.normal(size=(n, m))
    truth = dict(A=A, hidden_mean=mean[m:], observed_mean=mean[:m], diagonal=1.0, input_var=1.0, noise_var=0.09)
    return Y, X[:, :m], truth


def recording(rng, n, m, hidden, factors=4):
    """A network whose units differ in baseline and in noise: outputs, inputs and the true parameters."""
    Y, X, truth = network(rng, n, m, hidden, factors)
    offset, more = 2 * rng.normal(size=m), rng.permutation(np.geomspace(0.01, 0.9, m))
    truth.update(output_offset=offset, column_noise=1 + more**2 / truth["noise_var"])
    return Y + offset + more * rng.normal(size=(n, m)), X, truth


def bulb(rng, n, m, hidden, factors=4):
    """The drive and the activity of a network that has settled under independent drives, so that its activity is
    correlated."""
    A = network(rng, 1, m, hidden, factors)[2]["A"]
    drive = rng.normal(size=(n, m + hidden))
    activity = np.linalg.solve(np.eye(m + hidden) + A @ A.T, drive.T).T
    return drive[:, :m] + 0.1 * rng.normal(size=(n, m)), activity[:, :m]


def tuned(rng, n, m, hidden, factors=4):
    """The drive and the activity of a network whose recorded units follow two shared signals."""
    A = network(rng, 1, m, hidden, factors)[2]["A"]
    activity = rng.normal(size=(n, m + hidden))
    activity[:, :m] += rng.normal(size=(n, 2)) @ rng.normal(size=(2, m))
    return (activity + activity @ A @ A.T)[:, :m] + 0.3 * rng.normal(size=(n, m)), activity[:, :m]


def blurred(rng, X, share):
    """With noise of about that share of each column's spread."""
    return X + share * X.std(axis=0) * rng.uniform(0.7, 1.3, X.shape[1]) * rng.normal(size=X.shape)


def with_hidden_input(rng, Y, share):
    """An input with that share of the variance, which reaches the units at random and by their spreads."""
    reach = rng.normal(size=Y.shape[1])
    reach *= Y.std(axis=0, ddof=1) * np.sqrt(share / (1 - share) / np.mean(reach**2))
    return Y + np.outer(rng.normal(size=len(Y)), reach)


def slow_noise(rng, n, m):
    """Of variance 1, with a correlation of 0.6 between neighbouring rows."""
    noise = rng.normal(size=(n, m))
    for row in range(1, n):
        noise[row] = 0.6 * noise[row - 1] + 0.8 * noise[row]
    return noise


def gp_params(rng, D, Q, M):
    return dict(inducing=1.5 * rng.normal(size=(M, Q)), ard=rng.uniform(0.3, 2, Q), signal_var=1.7,
                noise_var=0.3, jitter=1e-4, offset=rng.normal(size=D), scale=rng.uniform(0.5, 2, D))


def gplvm_params(rng, N, D, Q, M):
    return dict(gp_params(rng, D, Q, M), latent_mean=rng.normal(size=(N, Q)),
                latent_var=rng.uniform(0.05, 1.5, (N, Q)))


def hide(rng, table, fraction):
    hidden = rng.random(table.shape) < fraction
    return np.where(hidden, np.nan, table), hidden


def assert_agrees_with_oracle(rng, model, p, objective, gradients, variants, **sources):
    """`ardent eval` under each variant's options gives the oracle's value and slopes."""
    value = float(objective(p))
    moves = {name: rng.normal(size=np.shape(p[name])) for name in gradients if np.size(p[name])}
    slopes = {name: float(oracle.slope(objective, p, name, move, 1e-6)) for name, move in moves.items()}
    save_model("point.h5", model, p)
    for options in variants:
        ardent("eval", "point.h5", out="eval.h5", **sources, **options)
        with h5py.File("eval.h5") as file:
            for path in options.keys() & {"simd", "linalg"}:
                assert options[path] in str(file.attrs[path])
        assert abs(load("eval.h5", "objective") - value) <= 1e-10 * abs(value), options
        for name, move in moves.items():
            terms = load("eval.h5", f"grad/{name}") * move
            assert abs(terms.sum() - slopes[name]) <= 1e-6 * (1 + np.abs(terms).sum()), (name, options)


def sequenced(rng, N, D, Q, level=0.5, depth_sd=0.3):
    """Poisson counts whose log rates follow Q latents, in a third of the columns each, and a depth."""
    W = rng.normal(size=(Q, D)) * (rng.random((Q, D)) < 0.3) * np.linspace(0.7, 0.4, Q)[:, None]
    rates = level + rng.normal(size=D) + rng.normal(size=(N, Q)) @ W + depth_sd * rng.normal(size=(N, 1))
    return rng.poisson(np.exp(rates)).astype(float)
