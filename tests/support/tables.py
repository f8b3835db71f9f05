"""Reads tables through the probe, many in one launch, and writes the formats that need care."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

from support.program import BUILD, start

PROBE = BUILD / "tests/probes/read_table"
RANK_COUNTS = (1, 3)
NAME_LISTS = ("column_names", "row_names", "label_names", "labels")


@dataclass
class Table:
    """What must be read. Each of `notes` and `warnings` is part of a logged line; no other warning may appear."""
    values: object
    column_names: list = field(default_factory=list)
    row_names: list = field(default_factory=list)
    label_names: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    notes: tuple = ()
    warnings: tuple = ()


@dataclass
class Case:
    """`content` is text, bytes or a function that writes a path; `wanted` a Table or part of the refusal."""
    content: object
    wanted: object
    name: str = ""
    transpose: bool = False


def _text(code_points):
    return code_points.encode("latin-1").decode("utf-8", "surrogateescape")


def probe(*words, ranks=1, env=None, statuses=(0, 2)):
    """One dict a source. Anything that a library prints is not JSON, and fails here."""
    alone = {"OMPI_MCA_ess_singleton_isolated": "1"} if ranks == 1 else {}
    job = start(*words, ranks=ranks, program=PROBE, env={**alone, **(env or {})})
    job.wait(120)
    with job.log:
        job.log.seek(0)
        said = job.log.read()
    assert job.returncode in statuses, said[-3000:]
    return [json.loads(line, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))
            for line in said.splitlines()]


def read_cases(cases, ranks):
    """Writes each case to the file named by its key, unless it is there, and reads them all."""
    words = []
    for path, case in cases.items():
        if not Path(path).exists() and case.content is not None:
            if callable(case.content):
                case.content(path)
            else:
                Path(path).write_bytes(case.content.encode() if isinstance(case.content, str) else case.content)
        words += ["--transpose"] * case.transpose + [f"{path}:{case.name}" if case.name else path]
    results = probe(*words, ranks=ranks)
    assert len(results) == len(cases)
    return dict(zip(cases, results))


def check(result, wanted):
    if isinstance(wanted, str):
        assert result["status"] == 2, result
        assert wanted in _text(f"{result['error']} | {result['hint']}")
        return
    assert result["status"] == 0, result["error"]
    values, shards = np.asarray(wanted.values, float), result["shards"]
    assert tuple(result["shape"]) == values.shape
    assert [shard["count"] for shard in shards] == [len(part) for part in np.array_split(values, len(shards))]
    np.testing.assert_array_equal([cell for shard in shards for cell in shard["values"]], values.ravel())
    assert result["missing"] == np.isnan(values).sum()
    for key in ("widths", "column_names", "label_names"):
        assert all(shard[key] == shards[0][key] for shard in shards), key
    for key in NAME_LISTS:
        holders = shards if key in ("row_names", "labels") else shards[:1]
        assert [_text(name) for shard in holders for name in shard[key]] == list(getattr(wanted, key)), key
    notes, warnings = ([_text(line) for kind, line in result["log"][:-1] if kind == level]
                       for level in ("note", "warning"))
    assert all(any(part in line for line in notes) for part in wanted.notes), notes
    assert len(warnings) == len(wanted.warnings), warnings
    assert all(part in line for part, line in zip(wanted.warnings, warnings)), warnings


def case_test(cases):
    """A fixture and a test that check every case on each rank count, with one launch a count."""
    @pytest.fixture(scope="module")
    def readings(tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.mktemp("tables"))
            return [read_cases(cases, ranks) for ranks in RANK_COUNTS]

    @pytest.mark.parametrize("path", cases)
    def test(readings, path):
        alone, *shared = (reading[path] for reading in readings)
        check(alone, cases[path].wanted)
        for result in shared:
            check(result, cases[path].wanted)
            assert (result["log"], result.get("error")) == (alone["log"], alone.get("error"))

    return readings, test


def hdf5(fill, **options):
    """A writer of an HDF5 file, from a dict of datasets or a function of the open file."""
    def write(path):
        with h5py.File(path, "w", **options) as file:
            fill(file) if callable(fill) else file.update(fill)
    return write


def put_matrix(file, name, values, layout):
    """As AnnData stores it: "dense", "csr" or "csc"."""
    if layout == "dense":
        file[name] = values
        return
    matrix = getattr(sparse, f"{layout}_matrix")(values)
    for part in ("data", "indices", "indptr"):
        file[f"{name}/{part}"] = getattr(matrix, part)
    file[name].attrs.update({"encoding-type": f"{layout}_matrix", "shape": matrix.shape})


def mat73(**variables):
    """A writer of what MATLAB's save -v7.3 gives: HDF5 behind a 512-byte header, arrays column by column."""
    def fill(file):
        file["#refs#/a"] = np.zeros((2, 2))
        file["#refs#/a"].attrs["MATLAB_class"] = np.bytes_("double")
        for name, value in variables.items():
            if sparse.issparse(value):
                matrix, kind = value.tocsc(), "double"
                file[f"{name}/jc"] = matrix.indptr.astype("u8")
                if matrix.nnz:
                    file[f"{name}/ir"], file[f"{name}/data"] = matrix.indices.astype("u8"), matrix.data
                file[name].attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
            elif isinstance(value, str):
                file[name], kind = np.array([[ord(letter)] for letter in value], "u2"), "char"
            else:
                file.create_dataset(name, data=value.T, compression="gzip")
                kind = {"float64": "double", "float32": "single"}.get(value.dtype.name, value.dtype.name)
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)

    def write(path):
        hdf5(fill, userblock_size=512)(path)
        with open(path, "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(116) + bytes(8) + b"\0\2IM")
    return write


def edited(write, edit):
    """A writer whose bytes are then changed by `edit`."""
    def write_and_edit(path):
        write(path)
        Path(path).write_bytes(edit(Path(path).read_bytes()))
    return write_and_edit
