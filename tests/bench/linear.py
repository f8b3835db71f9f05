"""The linear model to convergence on 2 ranks, with many rows and with many units."""

import resource

from bench.timing import lacking, supplied, timed, timed_with_peaks
from support.program import ardent, load

SIZES = dict(model="linear", hidden=10, factors=12, ranks=2)


def cpu_seconds(**options):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timed("fit", plain=False, model="linear", data="long.h5:/Y", inputs="long.h5:/X", **options)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def beside_an_earlier_build():
    what, earlier = "Linear model, n=1,000,000 m=50 with no options, on 1 rank", supplied("EARLIER")
    if not earlier:
        return lacking(what, "EARLIER")
    ardent("simulate", model="linear", rows=1_000_000, columns=50, noise=0.3, input_noise=0.2, out="long.h5")
    now, then = map(min, zip(*[(cpu_seconds(), cpu_seconds(program=earlier)) for _ in range(2)]))
    return what, f"{now:.1f} s of CPU, against {then:.1f} s", "at most twice that of f7c278a"


def measure():
    yield beside_an_earlier_build()
    for n, m in [(1_000_000, 50), (48, 5000)]:
        ardent("simulate", rows=n, columns=m, noise=0.3, out="network.h5", **SIZES)
        seconds, peaks = timed_with_peaks("fit", data="network.h5:/Y", inputs="network.h5:/X", plain=False, **SIZES)
        run, peak = load("run/model.h5", "run"), max(peaks)
        share = 2 * 8 * n * m / SIZES["ranks"] / 2**20
        yield (f"Linear model, n={n:,} m={m:,} with 10 hidden units and 12 factors, on 2 ranks",
               f"{seconds:.1f} s, {run['stop_reason']} after {run['evaluations']:,} evaluations",
               "converged in under 30 s")
        yield ("Its peak memory a rank", f"{peak:,.0f} MiB, with {share:,.0f} MiB of data",
               f"at most {3 * share + 200:,.0f}")
