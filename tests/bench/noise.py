"""The size found on tables with realistic noise, and what the two options for it cost."""

import numpy as np

from bench.timing import step_seconds, timed
from support.cases import manifold
from support.noise import clean, flagged, size, spoil, unequal
from support.program import load, save_table

TABLES = 100
COLUMN, ROBUST = dict(noise_model="column"), dict(robust=True)


def table(kind, k):
    """400 x 20 with 2 true dimensions, its noises, and which cells are wrong."""
    rng = np.random.default_rng([13, k])
    Y, sd = unequal(rng, 400, 16, 4) if "noise" in kind else (clean(rng, 400, 20), np.full(20, 0.1))
    Y, wrong = spoil(rng, Y, [3, 10, 100][k % 3], 0.01 * ("wrong" in kind))
    return Y, sd, wrong


def fit_all(kind, **options):
    for k in range(TABLES):
        Y, sd, wrong = table(kind, k)
        timed("fit", data=save_table("y", Y), latent_dims=6, inducing=25, **options)
        yield sd, wrong, load("run/model.h5", "summary")


def sizes(kind, options):
    right, worst, found, false = 0, [], [], []
    for sd, wrong, _ in fit_all(kind, **options):
        right += size() == 2
        if "noise_model" in options:
            worst.append(np.exp(np.abs(np.log(load("run/model.h5", "noise_sd") / sd)).max()))
        if "robust" in options:
            flags = flagged("run/model.h5", wrong.shape)
            found.append(flags[wrong].mean())
            false.append(flags[~wrong].sum())
    figure = f"{right} of {TABLES}"
    figure += f"; the worst column's noise is off by {np.median(worst):.2f} times (median)" if worst else ""
    figure += f"; {np.mean(found):.1%} of wrong cells found, {np.mean(false):.1f} false alarms a table" if found else ""
    return f"True size with {kind}", figure, "at least 90"


def doubts(kind):
    outcomes = [(size() == 2, "may be too high" in summary.get("warnings", "")) for _, _, summary in fit_all(kind)]
    right, doubted = np.sum(outcomes, 0)
    return (f"A plain fit with {kind}", f"the true size in {right}; doubted in {doubted}; "
            f"wrong and not doubted in {outcomes.count((False, False))}", "")


def costs():
    Y = manifold(np.random.default_rng(1), 10_000, 50, 3, noise=0.1)
    fit = dict(data=save_table("y", Y), latent_dims=10, inducing=100)
    shared, column = (step_seconds(35, 2, **fit, **options) for options in ({}, COLUMN))
    yield ("An evaluation with column noise, N=10,000 D=50 Q=10 M=100",
           f"{column / shared:.2f} times ({1e3 * column:.0f} ms against {1e3 * shared:.0f} ms)", "at most 1.2")
    plain = timed("fit", **fit)
    spoilt = save_table("spoilt", spoil(np.random.default_rng(2), Y, 10)[0])
    for what, data in [("the same table", fit["data"]), ("it with 1% wrong cells", spoilt)]:
        robust = timed("fit", **{**fit, "data": data}, **ROBUST)
        yield (f"A whole robust fit of {what}, over a plain one",
               f"{robust / plain:.2f} times ({robust:.0f} s against {plain:.0f} s)", "at most 2")


def measure():
    yield from costs()
    yield sizes("unequal noise", COLUMN)
    yield sizes("wrong cells", ROBUST)
    yield sizes("unequal noise and wrong cells", COLUMN | ROBUST)
    yield from map(doubts, ["unequal noise", "wrong cells", "neither"])
