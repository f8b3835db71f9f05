"""Values in a config file are read whole, however long their lines and whichever inih is installed."""

from pathlib import Path

import pytest

from support.program import refusal

LONG = "/".join(["d" * 99] * 30)


@pytest.mark.parametrize("written, value", [
    (f"{LONG}/y.csv", f"{LONG}/y.csv"), (f"{LONG} ; note", LONG), (f"'{LONG} #1'\t# note", f"{LONG} #1"),
    ('"a ;b" ; note', "a ;b"), ("a;b#c  \r", "a;b#c"), ("#1.csv", "#1.csv"), ("a=b", "a=b"),
    *(("x" * length + ".csv", "x" * length + ".csv") for length in (186, 187, 188, 189))], ids=lambda text: text[-12:])
def test_a_value_is_read_whole(written, value):
    Path("x.ini").write_text(f"; {'c' * 195} seed = 1\n  data = {written}\nseed = 2\nout: run")
    assert f"cannot read {value}: No such file" in refusal("fit", "x.ini")
