"""Tables of many pieces, the limits that need large files, and a host program's locale."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.tables import Case, Table, check, hdf5, probe, put_matrix, read_cases


def test_text_of_several_pieces_keeps_its_order(rng):
    values = rng.integers(0, 999, (9001, 31)) / 4
    frame = pd.DataFrame(values, [f"r{n}" for n in range(len(values))], [f"c{n}" for n in range(31)])
    labels = [f"kind {n % 7}" for n in range(len(values))]
    columns, rows = list(frame.columns), list(frame.index)
    cases = {"tall.csv": Case(frame.assign(kind=labels).to_csv(), Table(values, columns, rows, ["kind"], labels)),
             "wide.csv": Case(frame.to_csv(), Table(values.T, rows, columns), transpose=True)}
    for path, result in read_cases(cases, ranks=3).items():
        check(result, cases[path].wanted)


def test_sparse_matrices_of_several_buffers(rng):
    values = rng.integers(0, 9, (700, 501)).astype(float)
    cases = {f"{layout}.h5ad": Case(hdf5(lambda file, layout=layout: put_matrix(file, "X", values, layout)),
                                    Table(values)) for layout in ("csr", "csc")}
    for result in read_cases(cases, ranks=2).values():
        check(result, Table(values))


def read_repeated_rows(rows, ranks):
    Path("rows.csv").write_text("a,b,c,d,e,f,g,h\n" + "0.5,1.25,-2,3.5,4,5.75,6,7\n" * rows)
    result, = probe("--brief", "rows.csv", ranks=ranks)
    assert result["shape"] == [rows, 8] and sum(shard["sum"] for shard in result["shards"]) == 26 * rows
    return result["shards"]


@pytest.mark.plain
def test_a_rank_holds_little_more_than_its_shard():
    for small, large in zip(read_repeated_rows(10, 2), read_repeated_rows(10**6, 2)):
        assert (large["peak_kib"] - small["peak_kib"]) * 1024 < large["count"] * 8 * 8 + (8 << 20)


@pytest.mark.plain
def test_lines_past_the_limits_are_refused():
    cases = {"long.gz": Case(gzip.compress(b"1" * (1 << 20)) * 257, "line 1: longer than the limit of 256 MiB"),
             "wide.gz": Case(gzip.compress(b"1\t" * 10**6) * 11, "line 1: more entries than the limit")}
    for path, result in read_cases(cases, ranks=1).items():
        check(result, cases[path].wanted)


def test_numbers_do_not_depend_on_the_locale(scratch):
    Path("definition").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    Path("charmap").write_text("<code_set_name> ASCII\nCHARMAP\n" +
                               "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128)) + "END CHARMAP\n")
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-c", "-f", "./charmap", "-i", "./definition", "./comma"], capture_output=True)
    if not Path("comma/LC_NUMERIC").exists():
        pytest.skip("localedef cannot make a locale")
    Path("y.csv").write_text("a,b,c\n1.5,2.25e-1,NA\n")
    result, = probe("y.csv", env={"LOCPATH": str(scratch), "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "comma"})
    # The percentage shows that the locale was in force.
    check(result, Table([[1.5, 0.225, np.nan]], ["a", "b", "c"], notes=["(33,3%)"]))
