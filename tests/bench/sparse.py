"""Half a million rows of sparse counts, and the share of filled cells up to which the sparse form pays."""

import h5py
import numpy as np

from bench.timing import step_seconds, timed_with_peaks
from support.program import load, save_table


def save_counts(path, N, D, stored, rng, batch=10_000):
    """Each row has one cell in each run of D / stored columns. Its place there follows one of two latents."""
    run, phase = D // stored, rng.random(stored)
    with h5py.File(path, "w") as file:
        data = file.create_dataset("X/data", N * stored, "f4")
        indices = file.create_dataset("X/indices", N * stored, "i4")
        file["X/indptr"] = np.arange(N + 1) * stored
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": (N, D)})
        for first in range(0, N, batch):
            place = 0.5 * rng.random((batch, 2))[:, np.arange(stored) % 2] + phase
            place += 0.1 * rng.normal(size=(batch, stored))
            cells = slice(first * stored, (first + batch) * stored)
            indices[cells] = (np.arange(stored) * run + np.floor(run * place).astype(int) % run).ravel()
            data[cells] = 1 + rng.poisson(1, batch * stored)
    return path


def measure():
    rng = np.random.default_rng(0)
    for filled in (0.02, 0.1, 0.19):
        Y = rng.random((5000, 4000)) * (rng.random((5000, 4000)) < filled)
        held, whole = (step_seconds(15, data=save_table("y", cells)) for cells in (Y, Y + 1))
        yield (f"A step on 5,000 x 4,000 with {filled:.0%} filled, sparse against dense",
               f"{whole / held:.1f} times as fast", "1")

    data = save_counts("counts.h5ad", 500_000, 20_000, 400, rng)
    whole, peaks = timed_with_peaks("fit", data=data, preprocess="log-normalize", latent_dims=5, max_evals=100,
                                    shortcuts="off", ranks=2)
    seconds, count = load("run/model.h5", "run/seconds"), load("run/model.h5", "run/evaluations")
    yield (f"500,000 x 20,000 with 2% filled, Q=5 M=50, 2 ranks: a whole fit of {count} evaluations",
           f"{whole:.0f} s, of which {seconds['start']:.0f} s for the start and {seconds['evaluations']:.0f} s in "
           f"evaluations; {load('run/model.h5', 'active').sum()} dimensions in use, of a true 2", "")
    yield "Its peak memory, both ranks together", f"{sum(peaks) / 1024:.2f} GiB", "at most 6"
