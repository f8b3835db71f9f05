"""ScaLAPACK against the M x M algebra repeated on each of 2 ranks."""

import numpy as np

from bench.timing import split_seconds
from support.cases import manifold
from support.program import save_table


def compared(M, **fit):
    """The two paths take turns, so that both meet the machine in the same mood."""
    rounds = [[split_seconds(3 if M > 500 else 12, 1, inducing=M, linalg=path, ranks=2, **fit)
               for path in ("lapack", "scalapack")] for _ in range(3)]
    gain = {part: min(pair[0][part] for pair in rounds) / min(pair[1][part] for pair in rounds)
            for part in ("algebra", "step")}
    return f"the algebra {gain['algebra']:.2f} times as fast, and an evaluation {gain['step']:.2f} times"


def measure():
    data = save_table("y", manifold(np.random.default_rng(1), 1500, 20, 3))
    for M in (125, 250, 500, 1000, 1500):
        yield (f"ScaLAPACK against LAPACK on each of 2 ranks, GP-LVM, N=1,500 Q=3 M={M:,}",
               compared(M, data=data, latent_dims=3), "above 1" if M == 1500 else "")
    yield "The same for the sparse GP, M=1,500", compared(1500, model="sparse-gp", data=data, inputs=data), "above 1"
