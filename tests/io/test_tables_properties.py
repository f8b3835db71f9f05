"""Any table, saved in any way, reads back the same; any damage is refused or read, alike on all rank counts."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, assume, given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import savemat

from support.tables import Case, Table, check, edited, hdf5, mat73, put_matrix, read_cases

EXAMPLES = int(os.environ.get("TABLE_EXAMPLES", 150))
CELLS = st.floats(-1e100, 1e100) | st.integers(-999, 999).map(float) | st.floats(-9, 9).map(lambda x: round(x, 2))
SHAPES = st.tuples(st.integers(1, 7), st.integers(1, 5))
NAMES = st.text('bcxyzÄ説 ,;"\t-_.1', max_size=6).map(lambda middle: f"q{middle}z")


def examples(strategy):
    """Drawn first and read afterwards, because one launch can read them all."""
    drawn = []

    @settings(max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, phases=[Phase.generate],
              suppress_health_check=list(HealthCheck))
    @given(strategy)
    def draw(example):
        drawn.append(example)

    draw()
    return {f"{n}.table": case for n, case in enumerate(drawn)}


def check_all(cases):
    for ranks in (1, 2, 4):
        for path, result in read_cases(cases, ranks).items():
            # Warnings about doubtful files are allowed; a wrong value is not.
            result["log"] = [line for line in result["log"] if not line or line[0] == "note"]
            try:
                check(result, cases[path].wanted)
            except AssertionError as error:
                raise AssertionError(f"{path} on {ranks} ranks: {cases[path]}") from error


@st.composite
def texts(draw):
    values = draw(arrays(float, SHAPES, elements=CELLS))
    rows, columns = values.shape
    values[1:][draw(arrays(bool, (rows - 1, columns)))] = np.nan
    wanted = Table(values, draw(st.lists(NAMES, min_size=columns, max_size=columns)))
    frame = pd.DataFrame(values, columns=wanted.column_names)
    if draw(st.booleans()):
        frame.index = wanted.row_names = draw(st.lists(NAMES, min_size=rows, max_size=rows))
    if draw(st.booleans()):
        wanted = replace(wanted, label_names=["kind"], labels=draw(st.lists(NAMES, min_size=rows, max_size=rows)))
        frame["kind"] = wanted.labels
    if frame.shape[1] == 1:  # a lone name with a tab in it is two names
        assume("\t" not in wanted.column_names[0])
    separator, mark = draw(st.sampled_from([",.", "\t.", ";.", ";,"] if columns > 1 else [",.", "\t."]))
    text = frame.to_csv(sep=separator, decimal=mark, index=bool(wanted.row_names),
                        na_rep=draw(st.sampled_from(["NA", "NaN", "#N/A"] + [""] * bool(wanted.row_names))))
    text = draw(st.sampled_from(["", "\ufeff", "\n"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return Case(text, wanted)


def writer(form, values):
    def npy(array):
        def write(path):
            with open(path, "wb") as file:
                np.save(file, array)
        return write

    def mat5(matrix, packed):
        return lambda path: savemat(path, {"Y": matrix}, appendmat=False, do_compression=packed)

    return {"c": npy(values), "fortran": npy(np.asfortranarray(values)), "v6": mat5(values, False),
            "v7": mat5(values, True), "sparse": mat5(sparse.csc_matrix(values), False), "v73": mat73(Y=values),
            **{layout: hdf5(lambda file: put_matrix(file, "Y", values, form)) for layout in ("dense", "csr", "csc")}
            }[form]


@st.composite
def binaries(draw, forms=("c", "fortran", "v6", "v7", "sparse", "v73", "dense", "csr", "csc")):
    values = draw(arrays(float, SHAPES, elements=CELLS | st.sampled_from([0, np.nan])))
    form, transpose = draw(st.sampled_from(forms)), draw(st.booleans())
    return Case(writer(form, values), Table(values.T if transpose else values),
                "" if form in ("c", "fortran") else "Y", transpose)


@st.composite
def truncated(draw):
    case, share = draw(binaries()), draw(st.floats(0, 1))
    shortest = 20  # any less cannot be told from text
    return replace(case, wanted="truncated",
                   content=edited(case.content, lambda data: data[:int(shortest + share * (len(data) - shortest - 1))]))


@st.composite
def damaged(draw):
    case = draw(binaries(("c", "v6", "v7", "sparse")))
    share, byte = draw(st.floats(0, 1, exclude_max=True)), draw(st.binary(min_size=1, max_size=1))

    def damage(data):
        header = 128 if case.name else 0
        at = header + int(share * min(len(data) - header, 128))
        return data[:at] + byte + data[at + 1:]
    return replace(case, content=edited(case.content, damage))


def test_text_reads_back():
    check_all(examples(texts()))


def test_binary_formats_read_back():
    check_all(examples(binaries()))


def test_truncated_files_are_refused():
    check_all(examples(truncated()))


def test_damaged_headers_are_refused_or_read_alike_on_any_rank_count():
    cases = examples(damaged())
    alone, shared = read_cases(cases, 1), read_cases(cases, 3)
    assert {result["status"] for result in alone.values()} == {0, 2}
    for path in cases:
        assert [alone[path].get(key) for key in ("status", "shape", "log")] == \
               [shared[path].get(key) for key in ("status", "shape", "log")], path
