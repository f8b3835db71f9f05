"""The C API gives back all that it takes."""

from pathlib import Path

import pytest

from support.program import BUILD, ardent

PROBE = BUILD / "tests/probes/use_api"


def test_no_file_or_communicator_stays_open():
    assert "left open" not in ardent(program=PROBE)


@pytest.mark.parametrize("words, status", [([], 0), (["forget"], 99)])
def test_no_memory_is_lost(words, status):
    if b"__asan_init" not in PROBE.read_bytes():
        pytest.skip("runs under make sanitize")
    Path("of-mpi").write_text("".join(f"leak:{name}\n" for name in (
        "libmpi.so", "libopen-pal", "libopen-rte", "libpmix", "libhwloc", "libevent")))
    said = ardent(*words, program=PROBE, status=status,
                  env={"ASAN_OPTIONS": "detect_leaks=1:fast_unwind_on_malloc=0:exitcode=99",
                       "LSAN_OPTIONS": "suppressions=of-mpi:exitcode=99"})
    assert ("ardent_predict" in said) == bool(words)
