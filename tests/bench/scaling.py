"""Two ranks against one, and a million rows."""

from bench.timing import step_seconds, timed, timed_with_peaks
from support.program import ardent, load

D, Q = 20, 5


def simulated(rows, true_dims=Q):
    ardent("simulate", rows=rows, columns=D, latent_dims=true_dims, out=f"{rows}.h5", ranks=2)
    return f"{rows}.h5:/Y"


def measure():
    fit = dict(data=simulated(20_000), latent_dims=Q, inducing=64)
    one, two = (step_seconds(40, 5, ranks=ranks, **fit) for ranks in (1, 2))
    yield "2 ranks against 1, N=20,000 D=20 Q=5 M=64", f"{one / two:.2f} times as fast", "1.8"

    N, fit = 1_000_000, dict(latent_dims=Q, inducing=50, ranks=2)
    tenth = timed("fit", data=simulated(N // 10, 3), **fit)
    whole, peaks = timed_with_peaks("fit", data=simulated(N, 3), **fit)
    seconds, rows = load("run/model.h5", "run/seconds"), load("run/model.h5", "trace/rows")
    yield ("N=1,000,000 D=20 Q=5 M=50 with 3 true dimensions, on 2 ranks: the whole command",
           f"{load('run/model.h5', 'run/stop_reason')} in {whole:.0f} s with {load('run/model.h5', 'active').sum()} in "
           f"use and {(rows == N).sum()} steps on all rows; "
           + ", ".join(f"{name} {seconds[name]:.1f} s" for name in ("evaluations", "handovers", "checkpoints")), "60 s")
    yield "That against a tenth of the rows", f"{whole / tenth:.1f} times as long", "linear"
    yield ("Its peak memory", f"{sum(peaks):,.0f} MiB ({' and '.join(f'{peak:,.0f}' for peak in peaks)})",
           f"at most {8 * N * (2 * D + 64 * Q) / 2**20 + 400:,.0f}")
