"""NumPy, MATLAB, HDF5 and AnnData files."""

import gzip
import struct
from dataclasses import replace

import h5py
import numpy as np
from scipy import sparse
from scipy.io import savemat

from support.tables import Case, Table, case_test, edited, hdf5, mat73, put_matrix

Y = np.arange(7.0 * 11).reshape(7, 11) * 37 % 23 * (np.arange(11) % 4 > 0)
SIGNED = Y - 9
GAPS = np.where(Y == 5, np.nan, SIGNED / 8)
BROAD = np.random.default_rng(0).integers(0, 9, (5, 30011)).astype(float)  # more than one run or tile
TYPES = ["<f8", ">f8", "<f4", ">f4", "<f2", ">f2", "i1", "<i2", ">i4", "<i8", ">i8", "u1", ">u2", "<u4", "<u8", "?"]


def typed(code):
    return {"f": GAPS, "i": SIGNED}.get(np.dtype(code).kind, Y * 11).astype(code)


def file_word(code):
    return code.replace("<", "little_").replace(">", "big_").replace("?", "bool")


def both_ways(path, content, values, name=""):
    return {path: Case(content, Table(values), name), f"transposed_{path}": Case(content, Table(values.T), name, True)}


def npy(array, version=None):
    def write(path):
        with open(path, "wb") as file:
            np.lib.format.write_array(file, array, version)
    return write


def npy_header(text):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def npy_claiming(shape):
    return npy_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}") + bytes(16)


NPY = {
    **{f"{file_word(code)}.npy": Case(npy(typed(code)), Table(typed(code))) for code in TYPES},
    **both_ways("c.npy", npy(GAPS), GAPS),
    **both_ways("fortran.npy", npy(np.asfortranarray(GAPS)), GAPS),
    **both_ways("vector.npy", npy(Y[1]), Y[1][:, None]),
    "broad.npy": Case(npy(BROAD), Table(BROAD)),
    "extremes.npy": Case(npy(np.array([-2**63, 2**63 - 1])), Table([[-2.0**63], [2.0**63]])),
    "tiny_halves.npy": Case(npy(np.array([2.0**-24, 65504], "f2")), Table([[2.0**-24], [65504]])),
    "version_2.npy": Case(npy(Y, (2, 0)), Table(Y)),
    "version_3.csv": Case(npy(Y, (3, 0)), Table(Y)),
    "python_2.npy": Case(npy_claiming("(2L, 1L)"), Table([[0], [0]])),
    "infinite.npy": Case(npy(np.where(Y == Y[5, 2], np.inf, Y)[5:]), "row 1, column 3: inf is not a finite number"),
    "huge.npy": Case(npy(np.array([1, 2, 3, -1e200])), "row 4, column 1: -1e+200 is too large"),
    "cut.npy": Case(edited(npy(Y), lambda data: data[:-1]), "cut.npy is truncated: its header says 7 x 11"),
    "cut_header.npy": Case(edited(npy(Y), lambda data: data[:40]), "truncated inside its .npy header"),
    "twice.npy": Case(edited(npy(Y), lambda data: data * 2), "more than one array"),
    "enormous.npy": Case(npy_claiming((2**61 + 1, 2)), "is truncated"),
    "past_64_bits.npy": Case(npy_claiming((2**64 + 2, 1)), "damaged .npy header"),
    "negative.npy": Case(npy_claiming((-2, 1)), "damaged .npy header"),
    "no_shape.npy": Case(npy_header("{'descr': '<f8', 'fortran_order': False}"), "damaged .npy header"),
    "version_9.npy": Case(edited(npy(Y), lambda data: data[:6] + b"\x09" + data[7:]), "version 9"),
    "empty.npy": Case(npy(np.zeros((0, 3))), "is empty"),
    "cube.npy": Case(npy(np.zeros((2, 2, 2))), "has 3 dimensions"),
    "complex.npy": Case(npy(Y + 1j), "'<c16', not real numbers"),
    "objects.npy": Case(npy(Y.astype(object)), "'|O', not real numbers"),
    "records.npy": Case(npy(np.zeros(3, "f8,i4")), "'record', not real numbers"),
    "named.npy": Case(npy(Y), "leave out ':Y'", "Y"),
    "packed.npy.gz": Case(edited(npy(Y), gzip.compress), "a NumPy array inside gzip"),
}


def mat5(packed=False, **variables):
    return lambda path: savemat(path, variables, do_compression=packed)


def with_rows(count):
    """Changes the first extent of the first variable of an uncompressed file."""
    return lambda data: data[:160] + struct.pack("<i", count) + data[164:]


def flip_a_byte(position):
    return lambda data: data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1:]


OTHERS = dict(note="text", count=3.0, options={"a": np.eye(2)}, cells=np.array([1, "a"], object))
MATLAB = {
    **{f"{file_word(code)}.mat": Case(mat5(True, Y=typed(code)), Table(typed(code)))
       for code in TYPES if code[0] != ">" and code != "<f2"},
    **both_ways("v6.mat", mat5(Y=GAPS), GAPS),
    **both_ways("v7.mat", mat5(True, Y=GAPS), GAPS),
    **both_ways("row.mat", mat5(Y=Y[1:2]), Y[1:2]),
    **both_ways("sparse.mat", mat5(True, Y=sparse.csc_matrix(Y)), Y),
    **both_ways("v73.mat", mat73(Y=GAPS, note="text", count=np.ones((1, 1))), GAPS),
    **both_ways("v73_sparse.mat", mat73(Y=sparse.csc_matrix(Y)), Y),
    "broad.mat": Case(mat5(True, Y=BROAD), Table(BROAD)),
    "sparse_logical.mat": Case(mat5(Y=sparse.csc_matrix(Y > 9)), Table(Y > 9)),
    "among_others.mat": Case(mat5(True, **OTHERS, Y=Y), Table(Y)),
    "chosen.mat": Case(mat5(X=GAPS, Y=Y, Z=GAPS), Table(Y), "Y"),
    "v73_chosen.mat": Case(mat73(X=GAPS, Y=Y.astype("int16")), Table(Y), "Y"),
    "v73_zeros.mat": Case(mat73(Y=sparse.csc_matrix((2, 3))), Table(np.zeros((2, 3)))),
    "several.mat": Case(mat5(X=Y.T, Y=Y), "holds 2 tables: X (11 x 7), Y (7 x 11) | name one, as in several.mat:X"),
    "v73_several.mat": Case(mat73(X=Y.T, Y=Y), "holds 2 tables: X (11 x 7), Y (7 x 11)"),
    "misnamed.mat": Case(mat5(Y=Y), "no table named 'y'; it holds Y (7 x 11)", "y"),
    "none.mat": Case(mat5(**OTHERS), "holds no matrix"),
    "struct.mat": Case(mat5(**OTHERS), "struct.mat:options is a struct", "options"),
    "v73_text.mat": Case(mat73(note="text"), "is text", "note"),
    "complex.mat": Case(mat5(Y=Y + 1j), "is complex", "Y"),
    "cube.mat": Case(mat5(Y=np.zeros((2, 2, 2))), "more than two dimensions", "Y"),
    "cut.mat": Case(edited(mat5(Y=Y), lambda data: data[:-9]), "truncated MATLAB file"),
    "cut_packed.mat": Case(edited(mat5(True, Y=Y), lambda data: data[:-9]), "truncated MATLAB file"),
    "cut_header.mat": Case(edited(mat5(Y=Y), lambda data: data[:60]), "truncated MATLAB file"),
    "v73_cut.mat": Case(edited(mat73(Y=Y), lambda data: data[:-99]), "truncated or damaged"),
    "flipped.mat": Case(edited(mat5(True, Y=Y), flip_a_byte(200)), "variable 1 cannot be unpacked"),
    "more_rows.mat": Case(edited(mat5(Y=Y, Z=Y), with_rows(8)), "does not hold what its header says", "Y"),
    "enormous.mat": Case(edited(mat5(Y=Y), with_rows(2**31 - 1)), "does not hold what its header says"),
    "sparse_outside.mat": Case(edited(mat5(Y=sparse.csc_matrix(Y)), with_rows(3)), "'Y' cannot be read"),
}


def dataset(**options):
    return hdf5(lambda file: file.create_dataset("Y", **options))


def with_damaged_chunk(path):
    dataset(data=Y, chunks=(1, 11), fletcher32=True)(path)
    with h5py.File(path) as file:
        position = file["Y"].id.get_chunk_info(6).byte_offset
    edited(lambda _: None, flip_a_byte(position + 9))(path)


def virtual(file):
    layout = h5py.VirtualLayout(Y.shape, float)
    layout[:] = h5py.VirtualSource(file.create_dataset("source", data=Y))
    file.create_virtual_dataset("Y", layout)


SIMULATED = hdf5({"X": Y[:, :2], "Y": Y, "truth/noise": 0.1, "truth/mean": Y[0]})
HDF5 = {
    **{f"{file_word(code)}.h5": Case(dataset(data=typed(code)), Table(typed(code))) for code in TYPES + ["g"]},
    **both_ways("plain.h5", dataset(data=GAPS), GAPS),
    **both_ways("chunks.h5", dataset(data=GAPS, chunks=(2, 3), compression="gzip", shuffle=True), GAPS),
    **both_ways("vector.h5", dataset(data=Y[1]), Y[1][:, None]),
    **both_ways("tiles.h5", dataset(data=BROAD, chunks=(2, 7)), BROAD),
    "szip.h5": Case(dataset(data=Y, compression="szip"), Table(Y)),
    "user_block.h5": Case(hdf5({"Y": Y}, userblock_size=512), Table(Y)),
    "one_among_others.h5": Case(hdf5({"a/b": Y, "names": [b"x"], "seed": 1}), Table(Y)),
    "simulated.h5": Case(SIMULATED, Table(Y, notes=["Read simulated.h5:/Y: 7 rows x 11 columns"]), "/Y"),
    "run:1.h5": Case(hdf5({"a:b": Y, "c": GAPS}), Table(Y), "a:b"),
    "virtual.h5": Case(hdf5(virtual), Table(Y), "Y"),
    "linked.h5": Case(hdf5({"a": Y, "b": h5py.SoftLink("/a")}), Table(Y), "b"),
    "unnamed.h5": Case(SIMULATED, "holds 3 tables: X (7 x 2), Y (7 x 11), truth/mean (11 x 1)"),
    "many.h5": Case(hdf5({f"t{n:03}": Y for n in range(99)}), "t019 (7 x 11), ..."),
    "misnamed.h5": Case(SIMULATED, "no table named '/no/such'; it holds X (7 x 2)", "/no/such"),
    "group.h5": Case(SIMULATED, "group.h5:truth is a group", "truth"),
    "scalar.h5": Case(SIMULATED, "is a scalar", "truth/noise"),
    "cube.h5": Case(dataset(data=np.zeros((2, 2, 2))), "more than two dimensions", "Y"),
    "text.h5": Case(dataset(data=[b"1"]), "is text", "Y"),
    "complex.h5": Case(dataset(data=Y + 1j), "complex numbers", "Y"),
    "nothing.h5": Case(hdf5({}), "holds no array"),
    "empty.h5": Case(dataset(shape=(3, 0), dtype="f8"), "is empty"),
    "unwritten.h5": Case(dataset(shape=(3, 2), dtype="f8"), "nothing was written"),
    "lzf.h5": Case(dataset(data=np.zeros((9, 99)), compression="lzf"), "needs the HDF5 filter 'lzf'"),
    "cut.h5": Case(edited(dataset(data=Y), lambda data: data[:-9]), "truncated or damaged"),
    "damaged.h5": Case(with_damaged_chunk, "damaged.h5 is damaged: /Y cannot be read"),
    "rows.h5": Case(dataset(shape=(10**11 + 1, 1), dtype="f8", chunks=(9, 1)), "rows; the limit is 100000000000"),
    "columns.h5": Case(dataset(shape=(1, 10**7 + 1), dtype="f8", chunks=(1, 9)), "columns; the limit is 10000000"),
    "memory.h5": Case(dataset(shape=(10**11, 10**7), dtype="f8", chunks=(9, 9)), "of memory on a node that has"),
}

CELLS, GENES = [f"cell {'é' * n}" for n in range(7)], [f"g{n}" for n in range(11)]
KINDS, NOTES = ["B", "T cell", "", "B", "B", "T cell", "B"], list("abcdefg")
ANNOTATED = Table(Y, GENES, CELLS, ["cluster", "kind", "note"],
                  [text for row in zip("3334444", KINDS, NOTES) for text in row])


def anndata(layout="dense", changes=None, attributes=None):
    """`changes` replaces datasets, and `attributes` those of X."""
    def fill(file):
        file.attrs["encoding-type"] = "anndata"
        put_matrix(file, "X", Y, layout)
        put_matrix(file, "layers/counts", 2 * Y, layout)
        put_matrix(file, "raw/X", Y[:, :2], layout)
        file.update({"obs/barcode": CELLS, "obs/depth": Y[:, 1], "obs/note": NOTES, "obsm/X_pca": Y[:, :3],
                     "obs/kind/categories": ["B", "T cell"], "obs/kind/codes": np.int8([0, 1, -1, 0, 0, 1, 0]),
                     "obs/cluster/categories": [3, 4], "obs/cluster/codes": np.int8([0, 0, 0, 1, 1, 1, 1]),
                     "obs/count/values": np.arange(7), "obs/count/mask": np.zeros(7, bool),
                     "var/_index": np.array(GENES, "S"), "var/family": ["f"] * 11, "raw/var/_index": ["r0", "r1"]})
        file["obs"].attrs["_index"] = "barcode"
        for name, value in (changes or {}).items():
            file.pop(name, None)
            if value is not None:
                file[name] = value
        file["X"].attrs.update(attributes or {})
    return hdf5(fill)


def anndata_06(file):
    put_matrix(file, "X", Y, "csr")
    file["X"].attrs.clear()
    file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=Y.shape)
    file["obs"] = np.array([(name, 1.0) for name in NOTES], [("index", "S1"), ("depth", "f4")])
    file["var"] = np.array([(name,) for name in GENES], [("index", "S3")])


def repeated_entries(file):
    file.update({"X/data": [1.0, 2, 4], "X/indices": [1, 0, 1], "X/indptr": [0, 3, 3]})
    file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": (2, 2)})


CSR = sparse.csr_matrix(Y)
ANNDATA = {
    **{f"{layout}.h5ad": Case(anndata(layout), ANNOTATED) for layout in ("dense", "csr", "csc")},
    **{f"transposed_{layout}.h5ad": Case(anndata(layout), Table(Y.T, CELLS, GENES, ["family"], ["f"] * 11), "", True)
       for layout in ("dense", "csr", "csc")},
    "renamed.h5": Case(anndata(), ANNOTATED),
    "layer.h5ad": Case(anndata("csr"), replace(ANNOTATED, values=2 * Y), "layers/counts"),
    "raw.h5ad": Case(anndata("csc"), replace(ANNOTATED, values=Y[:, :2], column_names=["r0", "r1"]), "/raw/X"),
    "embedding.h5ad": Case(anndata(), replace(ANNOTATED, values=Y[:, :3], column_names=[]), "obsm/X_pca"),
    "nullable_index.h5ad": Case(anndata(changes={"obs/barcode": None, "obs/barcode/values": CELLS}), ANNOTATED),
    "version_07.h5ad": Case(anndata(changes={"obs/kind": np.int8([0, 1, -1, 0, 0, 1, 0]),
                                             "obs/__categories/kind": ["B", "T cell"]}), ANNOTATED),
    "version_06.h5ad": Case(hdf5(anndata_06), Table(Y, GENES, NOTES)),
    "repeated_entries.h5ad": Case(hdf5(repeated_entries), Table([[2, 5], [0, 0]])),
    "long_labels.h5ad": Case(anndata(changes={"obs/essay": ["a"] * 6 + ["a" * 1001]}),
                             replace(ANNOTATED, notes=["'essay' is not kept"])),
    "long_name.h5ad": Case(anndata(changes={"obs/barcode": CELLS[1:] + ["a" * 1001]}), "limit of 1000 bytes"),
    "few_names.h5ad": Case(anndata(changes={"obs/barcode": CELLS[1:]}), "index of obs has 6 entries, and the matrix 7"),
    "bad_code.h5ad": Case(anndata(changes={"obs/kind/codes": [0] * 6 + [2]}), "a code with no category"),
    "index_outside.h5ad": Case(anndata("csr", {"X/indices": np.r_[CSR.indices[:-1], 11]}), "outside its shape"),
    "index_negative.h5ad": Case(anndata("csr", {"X/indices": np.r_[-1, CSR.indices[1:]]}), "outside its shape"),
    "few_values.h5ad": Case(anndata("csr", {"X/data": CSR.data[1:]}), "differ in length"),
    "no_values.h5ad": Case(anndata("csr", {"X/data": None}), "differ in length"),
    "few_pointers.h5ad": Case(anndata("csr", {"X/indptr": CSR.indptr[1:]}), "do not match its shape"),
    "pointers_fall.h5ad": Case(anndata("csr", {"X/indptr": CSR.indptr[[0, 2, 1, 3, 4, 5, 6, 7]]}), "out of order"),
    "negative_shape.h5ad": Case(anndata("csr", attributes={"shape": (-7, 11)}), "no valid shape"),
    "enormous.h5ad": Case(anndata("csr", attributes={"shape": (10**11, 10**7)}), "of memory"),
}

readings, test_binary = case_test({**NPY, **MATLAB, **HDF5, **ANNDATA})
