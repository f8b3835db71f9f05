"""What time adds to an evaluation, and how that grows with one long recording."""

import numpy as np

from bench.timing import step_seconds
from support.cases import wandering
from support.program import save_table

SIZES = dict(latent_dims=5, inducing=50)


def measure():
    rng = np.random.default_rng(0)
    data = save_table("y", wandering(rng, 100_000, [5, 10, 30], 0.3, columns=20)[0])
    uneven = save_table("t", np.cumsum(rng.uniform(0.5, 1.5, 100_000)))
    for ranks in (1, 2):
        plain = step_seconds(20, data=data, ranks=ranks, **SIZES)
        for name, time in [("even", "rows"), ("uneven", uneven)]:
            ratio = step_seconds(20, data=data, time=time, ranks=ranks, **SIZES) / plain
            yield f"An evaluation with {name} times over none, N=100,000, {ranks} rank(s)", f"{ratio:.2f}", "1.15"
    for rows in (10_000, 100_000, 1_000_000):
        data = save_table("y", wandering(rng, rows, [5, 10, 30], 0.3, columns=20)[0])
        seconds = step_seconds(20, repeats=1, data=data, time="rows", ranks=2, **SIZES)
        yield f"An evaluation of {rows:,} bins on 2 ranks", f"{1e6 * seconds / rows:.2f} us a bin", "level"
