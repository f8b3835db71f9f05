"""The package is imported from the source tree, and runs the command that make built."""

import os
import sys

import numpy as np
import pandas as pd
import pytest

from support.cases import smooth
from support.program import ARDENT, ENV, PROJECT

os.environ.update(ENV, ARDENT=str(ARDENT), MPLBACKEND="agg",
                  NUMBA_OPT="0",  # scanpy's compiling takes far longer than these few cells
                  PYTHONPATH=os.pathsep.join([str(PROJECT / "src/python"), str(PROJECT / "tests")]))
sys.path.insert(0, str(PROJECT / "src/python"))


def pytest_collection_modifyitems(items):
    """Most fits here are cut short on purpose. Tests of warnings ask for them."""
    for item in items:
        item.add_marker(pytest.mark.filterwarnings("ignore::ardent.ArdentWarning"), append=False)


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """Every test has its own folder for temporary files, and must leave none of ardent's there."""
    folder = tmp_path_factory.mktemp("tmp")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield folder
    assert list(folder.glob("ardent-*")) == []


@pytest.fixture
def samples(rng):
    """90 samples of 8 columns, which follow an hour and a batch; then those two, a trial and a label."""
    hour, batch = np.tile(np.arange(30.0), 3), rng.choice(["a", "b/c", "ü,d"], 90)
    cells = smooth(rng, hour[:, None] / 10 - 1.5, 8) + 0.03 * rng.normal(size=(90, 8))
    cells += (batch == "a")[:, None] * rng.normal(size=8) / 3
    frame = pd.DataFrame(cells, [f"s{n}" for n in range(90)], [f"g{d}" for d in range(8)])
    return frame.assign(hour=hour, batch=batch, trial=np.repeat(["x", "y", "z"], 30))
