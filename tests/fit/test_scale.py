"""What keeps a fit scalable: few collectives a step, and 64-bit sizes."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.program import BUILD, ardent


@pytest.mark.parametrize("model", ["gplvm", "sparse-gp"])
@pytest.mark.parametrize("history", [2, 30])
def test_a_step_takes_four_collectives_and_three_an_evaluation(model, history):
    said = ardent(model, history, program=BUILD / "tests/probes/count_collectives", ranks=2)
    evaluations, collectives = np.loadtxt(said.splitlines(), dtype=int)[1:].T
    beyond = collectives - 3 * evaluations
    assert len(beyond) > 20 and beyond.max() == np.median(beyond) == 4


@pytest.mark.plain
def test_an_array_above_two_gib_is_summed_sent_and_written():
    free_kib = int(re.search(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())[1])
    if free_kib < 8 * 2**20:
        pytest.skip("needs 8 GiB of free memory")
    ardent("large.h5", program=BUILD / "tests/probes/large_array", ranks=2)
    with h5py.File("large.h5") as file:
        rows = file["rows"]
        assert rows.size * 8 > 2**31
        for row in (0, 2**20, len(rows) - 1):
            assert (rows[row] == 2 * (row * rows.shape[1] + np.arange(rows.shape[1]))).all()
    Path("large.h5").unlink()
