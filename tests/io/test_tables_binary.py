"""NumPy, MATLAB, HDF5 and AnnData files."""

import gzip
import struct
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from scipy import sparse
from scipy.io import savemat

from support.tables import Case, Table, case_test, edited, hdf5, mat73, put_matrix

Y = np.arange(7.0 * 11).reshape(7, 11) * 37 % 23 * (np.arange(11) % 4 > 0)
SIGNED = Y - 9
GAPS = np.where(Y == 5, np.nan, SIGNED / 8)
BROAD = np.random.default_rng(0).integers(0, 9, (5, 30011)).astype(float)  # more than one run or tile
HALVES = np.r_[0:0x7C00, 0x7E00, 0x8000:0xFC00].astype("u2").view("f2")  # every finite one, and NaN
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
    "all_halves.npy": Case(npy(HALVES), Table(HALVES[:, None])),
    "big_extremes.npy": Case(npy(np.array([2**53 + 1, 2**53 + 3, 2**64 - 1], ">u8")),
                             Table([[2**53], [2**53 + 4], [2**64]])),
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
    "cube.npy": Case(npy(np.zeros((2, 2, 2))), "cube.npy: three axes are only for the data"),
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
STRUCT = dict(note="text", empty=np.zeros((0, 0)), Y=GAPS, inner={"S": sparse.csc_matrix(Y), "I": SIGNED.astype("i2")},
              broad=BROAD, broad_sparse=sparse.csc_matrix(BROAD), last=Y)
FIELDS = {"Y": GAPS, "inner/S": Y, "inner/I": SIGNED, "broad": BROAD, "broad_sparse": BROAD, "last": Y}
TRIALS = np.array([(Y,), (Y,)], [("spikes", object)])


def with_field_rows(data):
    at = data.index(struct.pack("<ii", *Y.shape))
    return data[:at] + struct.pack("<i", 8) + data[at + 4:]


MATLAB = {
    **{f"field_{n}_{packed}.mat": Case(mat5(packed, X=Y.T, s=STRUCT), Table(values), f"s/{name}")
       for n, (name, values) in enumerate(FIELDS.items()) for packed in (False, True)},
    **both_ways("only_field.mat", mat5(True, s={"a": {"Y": GAPS}, "rate": 30}), GAPS),
    "beside_struct.mat": Case(mat5(s={"spikes": Y}, colours=Y[:5, :3]),
                              Table(Y[:5, :3], warnings=["chose colours (5 x 3); passed over: s/spikes"])),
    "beside_trials.mat": Case(mat5(True, D=TRIALS, t=Y), Table(Y, warnings=["passed over: D (it is a struct array)"])),
    "beside_cube.mat": Case(mat5(R=np.ones((9, 9, 9)), t=Y), Table(Y, warnings=["passed over: R (9 x 9 x 9)"])),
    "v73_beside_cube.mat": Case(mat73(R=np.ones((9, 9, 9)), t=Y), Table(Y, warnings=["passed over: R (9 x 9 x 9)"])),
    "v73_least_integer.mat": Case(mat73(Y=np.int32([[-2**31, 1]])), Table([[-2**31, 1]])),
    "fields.mat": Case(mat5(s=STRUCT), "name one, as in fields.mat:s/broad (the largest)"),
    "no_such_field.mat": Case(mat5(s=STRUCT), "no table named 's/y'; it holds s/Y (7 x 11), s/inner/S", "s/y"),
    "field_of_matrix.mat": Case(mat5(Y=Y), "no table named 'Y/a'", "Y/a"),
    "field_of_trials.mat": Case(mat5(D=TRIALS), "field_of_trials.mat:D is a struct array", "D/spikes"),
    "empty_field.mat": Case(mat5(s=STRUCT), "is empty", "s/empty"),
    "field_rows.mat": Case(edited(mat5(s={"Y": Y, "Z": Y}), with_field_rows), "does not hold what its header", "s/Y"),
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
    "among_others.mat": Case(mat5(True, **OTHERS, Y=Y),
                             Table(Y, notes=["chose Y (7 x 11); passed over: options/a"])),
    "chosen.mat": Case(mat5(X=GAPS, Y=Y, Z=GAPS), Table(Y), "Y"),
    "v73_chosen.mat": Case(mat73(X=GAPS, Y=Y.astype("int16")), Table(Y), "Y"),
    "v73_zeros.mat": Case(mat73(Y=sparse.csc_matrix((2, 3))), Table(np.zeros((2, 3)))),
    "several.mat": Case(mat5(X=Y.T, Y=Y), "holds 2 tables: X (11 x 7), Y (7 x 11) | name one, as in several.mat:X"),
    "v73_several.mat": Case(mat73(X=Y.T, Y=Y), "holds 2 tables: X (11 x 7), Y (7 x 11)"),
    "misnamed.mat": Case(mat5(Y=Y), "no table named 'y'; it holds Y (7 x 11)", "y"),
    "none.mat": Case(mat5(note="text", D=TRIALS),
                     "two dimensions; passed over: D (it is a struct array) | save a plain"),
    "struct.mat": Case(mat5(**OTHERS), "struct.mat:options is a struct", "options"),
    "v73_text.mat": Case(mat73(note="text"), "is text", "note"),
    "complex.mat": Case(mat5(Y=Y + 1j), "is complex", "Y"),
    "cube.mat": Case(mat5(Y=np.zeros((2, 2, 2))), "cube.mat:Y: three axes are only for the data", "Y"),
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


def virtual(source_file=".", rows=7, fill=None, source="source"):
    def fill_file(file):
        layout = h5py.VirtualLayout(Y.shape, float)
        layout[:rows] = h5py.VirtualSource(source_file, source, Y.shape)[:rows]
        file["source"] = Y
        file.create_virtual_dataset("Y", layout, fill)
    return hdf5(fill_file)


def beside_source(write):
    def write_both(path):
        Path(path).parent.mkdir()
        hdf5({"source": Y})(Path(path).with_name("part.h5"))
        write(path)
    return write_both


def external(name, kept):
    def write(path):
        dataset(data=Y, external=[(name, 0, h5py.h5f.UNLIMITED)])(path)
        Path(name).write_bytes(Y.tobytes()[:kept]) if kept else Path(name).unlink()
    return write


def half_written(**options):
    def fill(file):
        file.create_dataset("Y", Y.shape, float, chunks=(4, 11), compression="gzip", **options)[:4] = Y[:4]
    return hdf5(fill)


def of_a_later_hdf5(path):
    """HDF5 2.0 gives version 5 to the message that says where a dataset lies."""
    hdf5({"Y": Y, "Z": GAPS})(path)
    with h5py.File(path) as file:
        layout = b"\1" + struct.pack("<QQ", file["Y"].id.get_offset(), Y.nbytes)
    Path(path).write_bytes(Path(path).read_bytes().replace(b"\3" + layout, b"\x09" + layout))


def marked(stored, dtype, **attributes):
    return hdf5(lambda file: file.create_dataset("Y", data=np.array([stored], dtype)).attrs.update(attributes))


def partly_filled_netcdf(file):
    file.attrs["_NCProperties"] = "version=2"
    file.create_dataset("Y", (1, 2), "i2", fillvalue=-32767)[0, 1] = 2


def with_dimension_scales(file):
    file.update(Y=Y, time=np.arange(7.0), station=np.zeros(11))
    for axis, name in enumerate(["time", "station"]):
        file[name].make_scale(name)
        file["Y"].dims[axis].attach_scale(file[name])


def series(**parts):
    def fill(file):
        file.attrs["nwb_version"] = "2.7.0"
        file.create_group("v").update(parts, data=Y.astype("i2"))
        file["v/data"].attrs.update(conversion=0.5, offset=-7.0)
    return hdf5(fill)


NAN = np.nan
MARKS = {
    "r.h5": Case(marked([-2**31, 3], "i4", **{"rhdf5-NA.OK": 1}), Table([[NAN, 3]], notes=["1 entry of -2147483648"])),
    "r_unsaid.h5": Case(marked([-2**31, 3], ">i4"), Table([[NAN, 3]], warnings=["(R's NA) read as missing"])),
    "r_64.h5": Case(marked([-2**63, -2**31], "i8", **{"rhdf5-NA.OK": 1}), Table([[NAN, -2**31]])),
    "r_logical.h5": Case(marked([-128, 1], "i1", **{"storage.mode": "logical"}), Table([[NAN, 1]])),
    "r_enumerated.h5": Case(marked([2, 1], h5py.enum_dtype(dict(FALSE=0, TRUE=1, NA=2))), Table([[NAN, 1]])),
    "clipped.h5": Case(marked([-2**15, 3], "i2"), Table([[-2**15, 3]])),
    "packed.nc": Case(marked([-99, 4, -98, -97], "i2", _FillValue=np.int16([-99]), missing_value=[-98, -97],
                             scale_factor=0.5, add_offset=10),
                      Table([[NAN, 12, NAN, NAN]], notes=["scale_factor 0.5 and add_offset 10"])),
    "single.nc": Case(marked([-999.9, 2], "f4", missing_value=-999.9), Table([[NAN, 2]])),
    "default_fill.nc": Case(marked([9.9692099683868690e36, 2], "f4"), Table([[NAN, 2]])),
    "default_integer_fill.nc": Case(hdf5(partly_filled_netcdf), Table([[NAN, 2]])),
    "unsigned.nc": Case(marked([-1, -2, 3], "i1", _FillValue=np.int8(-1), _Unsigned="true"), Table([[NAN, 254, 3]])),
    "unsigned_in_capitals.nc": Case(marked([-1, -2, -9], "i1", _FillValue=255, valid_min=np.int8(-8), _Unsigned="True"),
                                    Table([[NAN, 254, NAN]])),
    "signed.nc": Case(marked([255, 3], "u1", _Unsigned="false"), Table([[-1, 3]])),
    "range.nc": Case(marked([-1, 0, 100, 101], "i2", valid_range=np.int16([0, 100]), scale_factor=0.5),
                     Table([[NAN, 0, 50, NAN]], notes=["2 entries outside the valid range"])),
    "unpacked_range.nc": Case(marked([-1, 0, 100, 101], "i2", valid_range=[-43.0, 7], scale_factor=-0.5, add_offset=7),
                              Table([[NAN, 7, -43, NAN]])),
    "most.nc": Case(marked([-5, 0.1, 0.2], "f4", valid_max=0.1), Table([[-5, np.float32(0.1), NAN]])),
    "scales.nc": Case(hdf5(with_dimension_scales), Table(Y)),
    "scale.nc": Case(hdf5(with_dimension_scales), Table(np.arange(7.0)[:, None]), "time"),
    "volts.nwb": Case(series(), Table(Y / 2 - 7), "v/data"),
    "channels.nwb": Case(series(channel_conversion=np.arange(11.0)), Table((Y / 2 * np.arange(11) - 7).T),
                         "v/data", True),
    "few_channels.nwb": Case(series(channel_conversion=[1, 2]), "one channel_conversion for each column", "v/data"),
    "no_nwb.h5": Case(marked([1, 2], "i2", offset=5), Table([[1, 2]])),
    "worded.nc": Case(marked([-9, 2], "f8", missing_value="-9"), Table([[-9, 2]], warnings=["missing_value is not a"])),
    "classic.nc": Case(b"CDF\1" + bytes(28), "a classic netCDF file"),
}
FIRST_FOUR = np.arange(7)[:, None] < 4
STORAGE = {
    "virtual.h5": Case(virtual(), Table(Y), "Y"),
    "beside/virtual.h5": Case(beside_source(virtual("part.h5")), Table(Y), "Y"),
    "moved/virtual.h5": Case(beside_source(virtual("/no/such/part.h5")), Table(Y), "Y"),
    "virtual_no_file.h5": Case(virtual("gone.h5"), "its source gone.h5:source is absent", "Y"),
    "virtual_no_dataset.h5": Case(virtual(source="gone"), "its source .:gone is absent", "Y"),
    "virtual_in_part.h5": Case(virtual(rows=4), Table(Y * FIRST_FOUR, warnings=["no source, and were read as 0"]), "Y"),
    "virtual_with_gaps.h5": Case(virtual(rows=4, fill=NAN), Table(np.where(FIRST_FOUR, Y, NAN)), "Y"),
    "external.h5": Case(external("whole.raw", Y.nbytes), Table(Y)),
    "external_short.h5": Case(external("short.raw", 80), "in the file short.raw, which is too short"),
    "external_absent.h5": Case(external("gone.raw", 0), "in the file gone.raw, which is absent"),
    "linked/out.h5": Case(beside_source(hdf5({"g": h5py.ExternalLink("part.h5", "/")})), Table(Y), "g/source"),
    "link_to_nothing.h5": Case(hdf5({"g": h5py.ExternalLink("gone.h5", "/a")}), "g is a link to gone.h5:/a", "g/Y"),
    "beside_link.h5": Case(hdf5({"g": h5py.ExternalLink("gone.h5", "/a"), "t": Y}),
                           Table(Y, warnings=["g (it is a"])),
    "half_written.h5": Case(half_written(), Table(Y * FIRST_FOUR, warnings=["never written, and were read as 0"])),
    "half_filled.h5": Case(half_written(fillvalue=NAN), Table(np.where(FIRST_FOUR, Y, NAN))),
    "later.h5": Case(of_a_later_hdf5, "is in the format of a later HDF5", "Y"),
    "later_unnamed.h5": Case(of_a_later_hdf5, "is in the format of a later HDF5"),
    "later_elsewhere.h5": Case(of_a_later_hdf5, Table(GAPS), "Z"),
}
SIMULATED = hdf5({"X": Y[:, :2], "Y": Y, "truth/noise": 0.1, "truth/mean": Y[0]})
HDF5 = {
    **{f"{file_word(code)}.h5": Case(dataset(data=typed(code)), Table(typed(code))) for code in TYPES + ["g"]},
    **both_ways("plain.h5", dataset(data=GAPS), GAPS),
    **both_ways("chunks.h5", dataset(data=GAPS, chunks=(2, 3), compression="gzip", shuffle=True), GAPS),
    **both_ways("vector.h5", dataset(data=Y[1]), Y[1][:, None]),
    **both_ways("tiles.h5", dataset(data=BROAD, chunks=(2, 7)), BROAD),
    "szip.h5": Case(dataset(data=Y, compression="szip"), Table(Y)),
    **{f"user_block_{size}.h5": Case(hdf5({"Y": Y}, userblock_size=size), Table(Y)) for size in (512, 8192, 1 << 20)},
    "one_among_others.h5": Case(hdf5({"a/b": Y, "names": [b"x"], "seed": 1}), Table(Y)),
    "simulated.h5": Case(SIMULATED, Table(Y, notes=["Read simulated.h5:/Y: 7 rows x 11 columns"]), "/Y"),
    "run:1.h5": Case(hdf5({"a:b": Y, "c": GAPS}), Table(Y), "a:b"),
    "beside_cube.h5": Case(hdf5({"rates": np.ones((3, 4, 5)), "t": Y[0]}),
                           Table(Y[:1].T, warnings=["chose t (11 x 1); passed over: rates (3 x 4 x 5)"])),
    "linked.h5": Case(hdf5({"a": Y, "b": h5py.SoftLink("/a")}), Table(Y), "b"),
    "unnamed.h5": Case(SIMULATED, "holds 3 tables: X (7 x 2), Y (7 x 11), truth/mean (11 x 1) | "
                                  "name one, as in unnamed.h5:Y (the largest)"),
    "many.h5": Case(hdf5({f"t{n:03}": Y for n in range(99)}), "t019 (7 x 11), ..."),
    "misnamed.h5": Case(SIMULATED, "no table named '/no/such'; it holds X (7 x 2)", "/no/such"),
    "group.h5": Case(SIMULATED, "group.h5:truth is a group", "truth"),
    "scalar.h5": Case(SIMULATED, "is a scalar", "truth/noise"),
    "cube.h5": Case(dataset(data=np.zeros((2, 2, 2))), "cube.h5:Y: three axes are only for the data", "Y"),
    "only_cube.h5": Case(dataset(data=np.zeros((2, 3, 4))), "holds Y (2 x 3 x 4): three axes are only for the data"),
    "text.h5": Case(dataset(data=[b"1"]), "is text", "Y"),
    "complex.h5": Case(dataset(data=Y + 1j), "complex numbers", "Y"),
    "nothing.h5": Case(hdf5({}), "holds no array"),
    "empty.h5": Case(dataset(shape=(3, 0), dtype="f8"), "is empty"),
    "unwritten.h5": Case(dataset(shape=(3, 2), dtype="f8"), "nothing was written"),
    "lzf.h5": Case(dataset(data=BROAD, compression="lzf"), Table(BROAD)),
    "lzf_shuffled.h5": Case(dataset(data=Y, compression="lzf", shuffle=True, fletcher32=True), Table(Y)),
    "unknown_filter.h5": Case(edited(dataset(data=0 * Y, compression="lzf"), lambda data: data.replace(
        struct.pack("<HH", 32000, 8), struct.pack("<HH", 500, 8))), "(500), which is not installed"),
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


def with_category(name, categories, shown):
    """One more column, which sorts first and alternates between two categories."""
    labels = np.c_[[shown[n % 2] for n in range(7)], np.reshape(ANNOTATED.labels, (7, 3))]
    return Case(anndata(changes={f"obs/{name}/categories": categories, f"obs/{name}/codes": np.arange(7) % 2}),
                replace(ANNOTATED, label_names=[name, *ANNOTATED.label_names], labels=labels.ravel()))


CSR = sparse.csr_matrix(Y)
ANNDATA = {
    **{f"{layout}.h5ad": Case(anndata(layout), ANNOTATED) for layout in ("dense", "csr", "csc")},
    **{f"transposed_{layout}.h5ad": Case(anndata(layout), Table(Y.T, CELLS, GENES, ["family"], ["f"] * 11), "", True)
       for layout in ("dense", "csr", "csc")},
    "renamed.h5": Case(anndata(), replace(ANNOTATED, notes=[
        "chose X; FILE:NAME would choose among layers/counts (7 x 11), obsm/X_pca (7 x 3), raw/X (7 x 2)"])),
    "slash.h5ad": with_category("CD4/CD8", ["low", "high"], ["low", "high"]),
    "booleans.h5ad": with_category("b", [False, True], ["False", "True"]),
    "large.h5ad": with_category("b", [-2**62, 1 - 2**62], [str(-2**62), str(1 - 2**62)]),
    "unsigned.h5ad": with_category("b", np.uint64([2**64 - 2, 2**64 - 1]), [str(2**64 - 2), str(2**64 - 1)]),
    "near.h5ad": with_category("b", [0.3, 0.1 + 0.2], ["0.3", "0.30000000000000004"]),
    "singles.h5ad": with_category("b", np.float32([0.1, 100]), ["0.1", "100"]),
    "gaps_of_r.h5ad": Case(anndata("csr", {"X/data": np.where(CSR.data == 5, -2**31, CSR.data).astype("i4")}),
                           replace(ANNOTATED, values=np.where(Y == 5, NAN, Y), warnings=["R's NA"])),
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

readings, test_binary = case_test({**NPY, **MATLAB, **HDF5, **MARKS, **STORAGE, **ANNDATA})
