"""A sweep of small fits on 2 ranks against 1."""

import numpy as np

from bench.timing import timed
from support.cases import manifold
from support.program import save_table


def measure():
    sweep = dict(data=save_table("y", manifold(np.random.default_rng(1), 500, 14, 3)), latent_dims="1-6", inducing=30,
                 folds=5, max_evals=400)
    one, two = (min(timed("sweep", ranks=ranks, **sweep) for _ in range(2)) for ranks in (1, 2))
    yield "Sweep of 30 small fits, 2 ranks against 1", f"{one / two:.2f} times as fast ({two:.1f} s)", "1.7"
