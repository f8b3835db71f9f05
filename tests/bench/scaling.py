"""Two ranks against one, and a million rows."""

import os

from bench.timing import step_seconds, timed, timed_with_peaks
from support.program import ardent, load

D, Q = 20, 5


def simulated(rows):
    ardent("simulate", rows=rows, columns=D, latent_dims=Q, out=f"{rows}.h5", ranks=2)
    return f"{rows}.h5:/Y"


def measure():
    fit = dict(data=simulated(20_000), latent_dims=Q, inducing=64)
    one, two = (step_seconds(40, 5, ranks=ranks, **fit) for ranks in (1, 2))
    yield "2 ranks against 1, N=20,000 D=20 Q=5 M=64", f"{one / two:.2f} times as fast", "1.8"

    N, fit = 1_000_000, dict(latent_dims=Q, inducing=50, max_evals=40, tolerance=0, ranks=2)
    tenth = timed("fit", data=simulated(N // 10), **fit)
    whole, peaks = timed_with_peaks("fit", data=simulated(N), **fit)
    seconds = load("run/model.h5", "run/seconds")
    yield ("N=1,000,000 D=20 Q=5 M=50 on 2 ranks: 40 evaluations, checkpoints and `model.h5`",
           f"{whole:.0f} s, of which {seconds['evaluations']:.0f} s in evaluations, {seconds['optimiser']:.1f} s in "
           f"the optimiser and {seconds['checkpoints']:.1f} s for checkpoints of up to "
           f"{os.path.getsize('run/checkpoint.h5') / 2**20:,.0f} MiB", "")
    yield "That against a tenth of the rows", f"{whole / tenth:.1f} times as long", "linear"
    yield ("Its peak memory", f"{sum(peaks):,.0f} MiB ({' and '.join(f'{peak:,.0f}' for peak in peaks)})",
           f"at most {8 * N * (2 * D + 64 * Q) / 2**20 + 400:,.0f}")
