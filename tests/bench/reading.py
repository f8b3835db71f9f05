"""Reading tables on one rank: processor time less the launch, and how it grows with the rows."""

import resource
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import mmwrite

from support.tables import hdf5, probe

ROWS, ROW = 10**6, [0.5, 1.25, -2, 3.5, 4, 5.75, 6, 7]


def seconds(source, rows, repeats=3):
    """The least of a few reads, each of which must give the right sum."""
    times = []
    for _ in range(repeats):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result, = probe("--brief", source)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        assert result["shards"][0]["sum"] == sum(ROW) * rows
    return min(times)


def text_seconds(rows):
    Path("y.csv").write_text("a,b,c,d,e,f,g,h\n" + (",".join(map(str, ROW)) + "\n") * rows)
    return seconds("y.csv", rows)


def measure():
    launch = text_seconds(1)
    tenth, whole = (text_seconds(rows) - launch for rows in (ROWS // 10, ROWS))
    yield f"Reading {ROWS:,} x {len(ROW)} from CSV", f"{whole:.2f} s", ""
    yield "That beside a tenth of the rows", f"{whole / tenth:.1f} times", "at most 20 times"
    values = np.tile(ROW, (ROWS, 1))
    np.save("y.npy", values)
    hdf5({"Y": values})("y.h5")
    mmwrite("y.mtx", sparse.coo_matrix(values), precision=3)
    for name, source in [("NumPy", "y.npy"), ("HDF5", "y.h5"), ("Matrix Market", "y.mtx")]:
        yield f"The same from {name}", f"{seconds(source, ROWS) - launch:.2f} s", ""
