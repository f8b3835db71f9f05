"""The linear model to convergence on 2 ranks, with many rows and with many units."""

from bench.timing import timed_with_peaks
from support.program import ardent, load

SIZES = dict(model="linear", hidden=10, factors=12, ranks=2)


def measure():
    for n, m in [(1_000_000, 50), (48, 5000)]:
        ardent("simulate", rows=n, columns=m, noise=0.3, out="network.h5", **SIZES)
        seconds, peaks = timed_with_peaks("fit", data="network.h5:/Y", inputs="network.h5:/X", **SIZES)
        run, peak = load("run/model.h5", "run"), max(peaks)
        share = 2 * 8 * n * m / SIZES["ranks"] / 2**20
        yield (f"Linear model, n={n:,} m={m:,} with 10 hidden units and 12 factors, on 2 ranks",
               f"{seconds:.1f} s, {run['stop_reason']} after {run['evaluations']:,} evaluations",
               "converged in under 30 s")
        yield ("Its peak memory a rank", f"{peak:,.0f} MiB, with {share:,.0f} MiB of data",
               f"at most {3 * share + 200:,.0f}")
