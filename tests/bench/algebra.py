"""ScaLAPACK against the M x M algebra repeated on each of 2 ranks."""

import numpy as np

from bench.timing import split_seconds
from support.cases import manifold
from support.program import save_table


def measure():
    data = save_table("y", manifold(np.random.default_rng(1), 2000, 20, 5))
    for M in (125, 250, 500, 1000, 1500):
        repeated, shared = (split_seconds(5 if M > 500 else 12, 2, data=data, latent_dims=5, inducing=M, linalg=path,
                                          ranks=2) for path in ("lapack", "scalapack"))
        yield (f"ScaLAPACK against LAPACK on each of 2 ranks, N=2,000 M={M:,}",
               f"the algebra {repeated['algebra'] / shared['algebra']:.2f} times as fast, and an evaluation "
               f"{repeated['step'] / shared['step']:.2f} times ({1e3 * shared['step']:.0f} ms)",
               "above 1" if M == 1500 else "")
