"""The memory that a linear fit announces covers its peak."""

import re
import shutil
import sys

import pytest

from support.cases import network
from support.program import ARDENT, ardent, save_table

WITH_PEAK = ("import os, resource, subprocess, sys; status = subprocess.call(sys.argv[1:], close_fds=False); "
             "os.write(1, b'peak %d KiB\\n' % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); "
             "sys.exit(status)")
LIBRARY_BUFFERS = 8  # MiB, of BLAS, MPI and HDF5


def announced_and_peak(rng, n, m, **options):
    """In MiB, on the rank that needs most."""
    Y, X, _ = network(rng, n, m, 1, 2)
    shutil.rmtree("run", ignore_errors=True)
    said = ardent("-c", WITH_PEAK, ARDENT, "fit", program=sys.executable, model="linear", data=save_table("y", Y),
                  inputs=save_table("x", X), out="run", max_evals=6, history=2, **options)
    amount, unit = re.search(r"about (\S+) (\w+) of memory", said).groups()
    peak = max(int(kib) for kib in re.findall(r"peak (\d+) KiB", said))
    return float(amount) / {"KiB": 1024, "MiB": 1}[unit], peak / 1024


@pytest.mark.plain
@pytest.mark.parametrize("n, m, options", [(100_000, 20, {}), (1002, 500, dict(ranks=2)), (20, 20_000, {}),
                                           (6, 20_000, dict(factors=300))],
                         ids=["many rows", "the QR triangle", "wide", "the published A"])
def test_the_estimate_covers_the_peak(rng, n, m, options):
    _, idle = announced_and_peak(rng, 20, 3, **options)
    announced, peak = announced_and_peak(rng, n, m, **options)
    assert announced / 2 < peak - idle < announced + LIBRARY_BUFFERS
