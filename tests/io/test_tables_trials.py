"""Arrays of trials x time x units. The unit test test_mpi_trials.c covers the ways to cut one into reads."""

from itertools import permutations

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from support.program import ardent, load, refusal
from support.sheets import QUICK
from support.tables import RANK_COUNTS, edited, hdf5, mat73

WORDS = ("trial", "time", "unit")
# Of 3 ranks, the middle one has the end of a trial, a whole one, and the start of another.
R = np.random.default_rng(0).permutation(5 * 7 * 4).reshape(5, 7, 4).astype(float)
PADDED = np.where(np.arange(7)[:, None] < np.array([7, 5, 7, 6, 7])[:, None, None], R, np.nan)
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1"}


def npy(array):
    def write(path):
        with open(path, "wb") as file:
            np.save(file, array)
    return write


def mat5(packed=False, **variables):
    return lambda path: savemat(path, variables, do_compression=packed, appendmat=False)


def dataset(array=None, **options):
    return hdf5(lambda file: file.create_dataset("R", data=array, **options))


def read(write, name="", ranks=1, **options):
    """The table that a fit was given, and what it said."""
    write("x")
    out = f"run{ranks}"
    said = ardent("fit", data="x" + name, out=out, ranks=ranks, env=ALONE if ranks == 1 else {}, **QUICK, **options)
    return load(f"{out}/training_rows.h5", "shown/data"), said


def assert_holds(table, array):
    np.testing.assert_array_equal(table, array.reshape(-1, array.shape[2]))


# Each format's writers take turns over the orders.
FORMATS = {
    "npy": [lambda a: npy(a.copy("C")), lambda a: npy(a.astype(">i2", "F")), lambda a: npy(a.astype("f2", "F"))],
    "hdf5": [dataset, lambda a: dataset(a.astype("u1"), chunks=(2, 3, 2), compression="gzip")],
    "mat5": [lambda a: mat5(R=a), lambda a: mat5(True, R=a.astype("i2")), lambda a: mat5(True, s={"R": a})],
    "mat73": [lambda a: mat73(R=a)],
}


@pytest.mark.parametrize("turn, order", enumerate(permutations(range(3))))
@pytest.mark.parametrize("kind", FORMATS)
def test_every_order_gives_the_same_cells(kind, turn, order):
    stored = R.transpose(order)
    for ranks in RANK_COUNTS:
        writer = FORMATS[kind][(turn + ranks // 2) % len(FORMATS[kind])]
        table, said = read(writer(stored), ranks=ranks, axes=",".join(WORDS[axis] for axis in order))
        assert_holds(table, R)
        assert "x is %d x %d x %d, read as 5 trials x 7 time bins x 4 units; --axes gives" % stored.shape in said


def test_marked_padding_is_missing_and_counted_once():
    def fill(file):
        file.create_dataset("R", data=np.nan_to_num(PADDED, nan=-1).astype("i2"), chunks=True).attrs["_FillValue"] = -1

    table, said = read(hdf5(fill), ranks=3)
    assert_holds(table, PADDED)
    assert "12 entries of -1 (_FillValue) read as missing" in said


def test_the_words_may_be_plural_and_spaced():
    assert_holds(read(npy(PADDED.T), axes=" neurons , time,Trials ")[0], PADDED)


@pytest.mark.parametrize("container", [mat5, mat73, lambda **arrays: hdf5(arrays)])
def test_a_table_is_chosen_before_an_array_that_is_not_named(container):
    table, said = read(container(R=R, t=R[0]), axes="column,time,trial")
    assert_holds(table, R[:1])
    assert "chose t (7 x 4); passed over: R (5 x 7 x 4)" in said and "--axes does not apply" in said


@pytest.mark.parametrize("container", [mat5, mat73, lambda **arrays: hdf5(arrays)])
def test_a_named_array_is_taken(container):
    assert_holds(read(container(A=R + 1, R=R, t=R[0]), ":R")[0], R)


def claiming(*shape):
    return dataset(shape=shape, dtype="f8", chunks=(1, 1, 1))


def with_damaged_chunk(path):
    dataset(R, chunks=(1, 7, 4), compression="gzip")(path)
    with h5py.File(path) as file:
        offset = file["R"].id.get_chunk_info(4).byte_offset
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(bytes(8))


FOUR = np.ones((2, 3, 2, 2))
REFUSALS = {
    **{f"axes {text}": (npy(R), dict(axes=text), "--axes takes the words trial, time and unit")
       for text in ("trial,time", "trial,time,unit,", "trial,unit,neuron", "trial,tim,unit", "trial time unit")},
    "axes of a table": (npy(R[0]), dict(axes="rows"), "--axes takes the words"),
    "transposed": (npy(R), dict(transpose=True), "give their order with --axes"),
    "several": (mat5(A=R[:2], B=R), {}, "holds 2 arrays with three axes: A (2 x 7 x 4), B (5 x 7 x 4)"),
    "several, with a hint": (mat73(A=R[:2], B=R), {}, "name one, as in x:B (the largest)"),
    "four, npy": (npy(FOUR), {}, "has 4 dimensions"),
    "four, hdf5": (dataset(FOUR), {}, "R (it has more than three dimensions)"),
    "four, mat5": (mat5(R=FOUR), {}, "R (it has more than three dimensions)"),
    "empty": (npy(R[:, :0]), {}, "x is empty: it is 5 x 0 x 4"),
    "cut": (edited(npy(R), lambda data: data[:-1]), {}, "is truncated: its header says 5 x 7 x 4 numbers"),
    "rows that overflow": (claiming(2**32, 2**32, 1), {}, "the limits are"),
    "too many units": (claiming(2, 2, 10**7 + 1), {}, "the limits are"),
    "too large": (claiming(10**5, 10**5, 10**6), {}, "memory"),
    "unwritten": (claiming(3, 3, 3), {}, "nothing was written"),
    "damaged on one rank": (with_damaged_chunk, dict(ranks=3), "/R cannot be read"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal(case):
    write, options, words = REFUSALS[case]
    write("x")
    said = ardent("fit", data="x", out="run", status=2, env={} if "ranks" in options else ALONE, **options)
    assert words in said and said.count("ardent: error:") == 1


def test_other_roles_and_models_take_no_trials():
    npy(R)("x")
    npy(R.reshape(-1, 4))("y")
    for options in (dict(data="y", covariates="x"), dict(data="x", inputs="y", model="linear")):
        assert "x: three axes are only for the data and views" in refusal("fit", out="run", env=ALONE, **options)
