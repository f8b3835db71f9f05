"""An evaluation with 20% of the cells missing at random, over a complete one; and a wide table's size."""

import os

import numpy as np

from bench.timing import lacking, public_tables, step_seconds, timed_with_peaks
from support.cases import hide, manifold
from support.program import save_table


def measure():
    for (name, variable, Y, Q, M), target in zip(public_tables(), ["at most 2.5", "at most 5"]):
        what = f"Cost of 20% missing entries, {name}"
        if Y is None:
            yield lacking(what, variable)
            continue
        whole, gappy = (step_seconds(200, data=save_table("y", table), latent_dims=Q, inducing=M)
                        for table in (Y, hide(np.random.default_rng(1), Y, 0.2)[0]))
        yield what, f"{gappy / whole:.1f} times ({1e3 * gappy:.2f} ms against {1e3 * whole:.2f} ms)", target
    rng = np.random.default_rng(1)
    data = save_table("y", hide(rng, manifold(rng, 500, 3000, 3, 0.5), 0.1)[0])
    seconds, (peak,) = timed_with_peaks("fit", data=data, inducing=150)
    yield ("500 x 3,000 with 10% missing, Q=5 M=150: model.h5, and the peak memory",
           f"{os.path.getsize('run/model.h5') / 2**20:.0f} MiB and {peak:.0f} MiB, in {seconds:.0f} s",
           "far below 515 MiB, which is 8 D M^2 bytes")
