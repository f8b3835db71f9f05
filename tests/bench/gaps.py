"""An evaluation with 20% of the cells missing at random, over a complete one."""

import numpy as np

from bench.timing import lacking, public_tables, step_seconds
from support.cases import hide
from support.program import save_table


def measure():
    for (name, variable, Y, Q, M), target in zip(public_tables(), ["at most 2.5", "at most 5"]):
        what = f"Cost of 20% missing cells, {name}"
        if Y is None:
            yield lacking(what, variable)
            continue
        whole, gappy = (step_seconds(200, data=save_table("y", table), latent_dims=Q, inducing=M)
                        for table in (Y, hide(np.random.default_rng(1), Y, 0.2)[0]))
        yield what, f"{gappy / whole:.1f} times ({1e3 * gappy:.2f} ms against {1e3 * whole:.2f} ms)", target
