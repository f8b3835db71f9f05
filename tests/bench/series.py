"""Rows in time on public data: spike counts beside elephant's GPFA, and motion capture."""

import time

import numpy as np

from bench.timing import ask_peer, lacking, supplied, timed
from support.program import ardent, load, save_table

GROUPS, SEEDS = 4, 5


def spikes(path):
    """Every fourth trial is held out, and there each quarter of the units is predicted from the rest."""
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=[0, 1, *range(3, 64)])
    trial, ms, Y = table[:, 0], table[:, 1], np.sqrt(table[:, 2:])
    held, group = trial % 4 == 0, np.arange(Y.shape[1]) % GROUPS

    def rows(chosen, cells):
        return dict(data=save_table("y", cells), time=save_table("t", ms[chosen]),
                    sequence=save_table("s", trial[chosen]))

    for name, options in [("shared noise", {}), ("column noise", dict(noise_model="column")),
                          ("column noise, --max-evals 300", dict(noise_model="column", max_evals=300))]:
        began, guess = time.perf_counter(), np.empty_like(Y[held])
        timed("fit", latent_dims=8, inducing=30, **options, **rows(~held, Y[~held]))
        for k in range(GROUPS):
            ardent("predict", "run", out="p.h5", **rows(held, np.where(group == k, np.nan, Y[held])))
            guess[:, group == k] = load("p.h5", "mean")[:, group == k]
        r2 = 1 - ((guess - Y[held]) ** 2).sum() / ((Y[held] - Y[~held].mean(0)) ** 2).sum()
        yield f"Reaching, held-out units, {name}", f"R^2 {r2:.3f} in {time.perf_counter() - began:.0f} s", "GPFA's"
    peer = ask_peer("gpfa", "spikes", 8, GROUPS, Y=Y, trial=trial, held=held)
    yield "The same by elephant's GPFA", "R^2 {:.3f} in {:.0f} s".format(*peer) if peer else "not run", ""


def walking(path):
    """From frame 63 of the test walk on, a leg or the upper body is hidden. The error is GPmat's."""
    walk = load(path, "/")
    for name, options in [("shared noise", {}), ("column noise", dict(noise_model="column"))]:
        errors = {"leg": [], "body": []}
        for seed in range(SEEDS):
            timed("fit", data=f"{path}:Y", sequence=f"{path}:sequence", standardize=True, latent_dims=9, inducing=100,
                  seed=seed, ranks=2, **options)
            for part, found in errors.items():
                new = walk["test"].copy()
                new[62:, walk[part]] = np.nan
                ardent("predict", "run", data=save_table("new", new), time="rows", out="p.h5")
                degrees = np.degrees(load("p.h5", "mean") - walk["test"])[62:, walk[part]]
                found.append(((degrees * walk["error_scale"][walk[part]]) ** 2).sum() / len(walk[part]))
        for (part, found), target in zip(errors.items(), ["9.7", "16.9"]):
            yield (f"CMU subject 35, hidden {part}, {name}: median of {SEEDS} seeds",
                   f"{np.median(found):.1f} ({min(found):.1f} to {max(found):.1f})", target)


def measure():
    for what, variable, run in [("Reaching", "REACH", spikes), ("CMU subject 35", "CMU35", walking)]:
        yield from run(supplied(variable)) if supplied(variable) else [lacking(what, variable)]
