"""The C tests in unit/. Those named test_mpi_* also run on more ranks than they have rows."""

import pytest

from support.program import BUILD, PROJECT, ardent

NAMES = sorted(path.stem for path in (PROJECT / "tests/unit").glob("test_*.c"))
RUNS = [(name, ranks) for name in NAMES for ranks in ((1, 2, 4) if name.startswith("test_mpi_") else (1,))]


@pytest.mark.parametrize("name, ranks", RUNS)
def test_unit(name, ranks):
    assert "PASSED" in ardent(program=BUILD / "tests/unit" / name, ranks=ranks)
