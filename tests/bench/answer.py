"""The time to the answer: whole commands with default options, against --shortcuts off, on one core."""

import time

import numpy as np

from bench.timing import lacking, supplied, timed
from support import noise
from support.cases import hide, manifold, smooth, wandering
from support.program import ardent, load, save_table


def plain(rng, N, D, true_dims, noise_sd=0.1, gaps=0, **options):
    return dict(data=hide(rng, manifold(rng, N, D, true_dims, noise_sd), gaps)[0], **options)


def sizes(rng):
    yield "N=300,000 D=20 Q=5 M=50", plain(rng, 300_000, 20, 3), "8, towards 15"
    yield "N=10,000 D=50 Q=10 M=200", plain(rng, 10_000, 50, 4, latent_dims=10, inducing=200), "4, towards 8"
    yield "500 x 3,000 with 10% missing, Q=5 M=40", plain(rng, 500, 3000, 3, 0.5, 0.1, inducing=40), "6"
    X = rng.normal(size=(200_000, 8))
    Y = np.sin(X[:, :1]) + X[:, 1:2] * X[:, 2:3] + 0.1 * rng.normal(size=(len(X), 1))
    yield "Sparse GP, N=200,000 Q=8 M=100", dict(model="sparse-gp", data=Y, inputs=X, inducing=100), ""


def parts(rng, N=30_000):
    X, batch = rng.normal(size=(N, 3)), rng.integers(3, size=(N, 1))
    F, E = smooth(rng, X, 20), 0.1 * rng.normal(size=(N, 20))
    cases = {"Plain": dict(data=F + E),
             "20% missing": dict(data=hide(rng, F + E, 0.2)[0]),
             "Column noise": dict(data=F + rng.uniform(0.5, 3, 20) * E, noise_model="column"),
             "Robust, with wrong cells": dict(data=noise.spoil(rng, F + E, 6)[0], robust=True),
             "Covariates": dict(data=F + E + batch * rng.normal(size=20), covariates=batch, codes=1),
             "A prior mean": dict(data=F + E, prior_mean=X[:, :1] + 0.3 * rng.normal(size=(N, 1)), prior_sd=0.3),
             "Two views": dict(data=F + E, view=smooth(rng, X[:, :2], 10) + 0.1 * rng.normal(size=(N, 10))),
             "Time, 50 columns with 10% missing": dict(
                 data=hide(rng, wandering(rng, N, [5, 20, 50], 0.1, columns=50)[0], 0.1)[0], time="rows"),
             "Sparse counts, 500 columns": dict(data=rng.poisson(0.08 * np.exp(smooth(rng, X, 500).clip(-2, 2))),
                                                preprocess="log1p")}
    for name, fit in cases.items():
        yield f"{name}, N={N:,}", fit, ""


def digits():
    what, usps = "USPS digits, Q=10 M=100, column noise, 2 ranks", supplied("USPS")
    fit = dict(data=f"{usps}:/Y", latent_dims=10, inducing=100, noise_model="column", ranks=2)
    return (what, race(fit), "") if usps else lacking(what, "USPS")


def race(fit):
    fit = {name: save_table(name, value) if isinstance(value, np.ndarray) else value for name, value in fit.items()}
    if "view" in fit:
        fit["view"] = f"second={fit['view']}"
    (on, bound, size), (off, best, their_size) = (
        (timed("fit", shortcuts=choice, **fit), load("run/model.h5", "objective"), load("run/model.h5", "active").sum())
        for choice in ("on", "off"))
    N = load("run/model.h5", "posterior/observed").max() if "inputs" in fit else len(load("run/model.h5", "embedding"))
    return (f"{off / on:.1f} times sooner ({on:.1f} s against {off:.1f} s), {(best - bound) / N:.3f} nats a row short, "
            f"{size} in use against {their_size}")


def new_rows(rng):
    Y, seconds = manifold(rng, 53_000, 20, 3, 0.1), {}
    timed("fit", data=save_table("y", Y[:3000]))
    new = save_table("new", Y[3000:])
    for choice in ("on", "off"):
        began = time.perf_counter()
        ardent("predict", "run", data=new, shortcuts=choice, out=f"{choice}.h5")
        seconds[choice] = time.perf_counter() - began
    short = np.mean(load("off.h5", "log_density") - load("on.h5", "log_density"))
    on, off = seconds.values()
    return f"{off / on:.1f} times sooner ({on:.2f} s against {off:.2f} s), {short:.4f} nats a row short"


def measure():
    for cases in (sizes, parts):
        for what, fit, target in cases(np.random.default_rng(1)):
            yield what, race(fit), target
    yield digits()
    yield "Placing 50,000 new rows, D=20 Q=5 M=50", new_rows(np.random.default_rng(1)), ""
