"""The linear model to convergence on 2 ranks, with many rows and with many units."""

import re
import sys
import time

from bench.scaling import PEAK
from support.program import ARDENT, ardent, load

SIZES = dict(model="linear", hidden=10, factors=12, ranks=2)


def measure():
    for n, m in [(1_000_000, 50), (48, 5000)]:
        ardent("simulate", rows=n, columns=m, noise=0.3, out="network.h5", **SIZES)
        began = time.perf_counter()
        said = ardent("-c", PEAK, ARDENT, "fit", program=sys.executable, data="network.h5:/Y", inputs="network.h5:/X",
                      out=f"run{n}", timeout=3600, **SIZES)
        seconds = time.perf_counter() - began
        run = load(f"run{n}/model.h5", "run")
        peak = max(int(kib) for kib in re.findall(r"peak (\d+)", said)) / 1024
        share = 2 * 8 * n * m / SIZES["ranks"] / 2**20
        yield (f"Linear model, n={n:,} m={m:,} with 10 hidden units and 12 factors, on 2 ranks",
               f"{seconds:.1f} s, {run['stop_reason']} after {run['evaluations']:,} evaluations",
               "converged in under 30 s")
        yield ("Its peak memory a rank", f"{peak:,.0f} MiB, with {share:,.0f} MiB of data",
               f"at most {3 * share + 200:,.0f}")
