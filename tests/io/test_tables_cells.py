"""The formats of genomics: 10x, Matrix Market, loom, GEO and GCT."""

import gzip
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import mmwrite

from support.program import ardent, load
from support.tables import Case, Table, case_test, hdf5

Y = np.arange(7.0 * 5).reshape(7, 5) * 37 % 11 * (np.arange(35).reshape(7, 5) % 3 > 0)  # cells x genes
CELLS, GENES = [f"AAC{'G' * n}-1" for n in range(7)], ["CD4", "CD8A", "7SK", "CD4", "NA"]
IDS = [f"ENSG{n:011}" for n in range(5)]
UNIQUE = ["CD4", "CD8A", "7SK", "CD4-1", "NA"]
COUNTS = Table(Y, UNIQUE, CELLS, notes=["is read a cell a row"])
BY_GENE = Table(Y.T, CELLS, UNIQUE, warnings=["--transpose makes each gene a row"])
EXPRESSION, MIXED = ["Gene Expression"] * 5, ["Gene Expression"] * 3 + ["Antibody Capture", "Gene Expression"]
TYPES = {  # by the name in the source
    "": Table(Y[:, [0, 1, 2, 4]], ["CD4", "CD8A", "7SK", "NA"], CELLS, notes=["'Antibody Capture' (1)"]),
    "antibody capture": Table(Y[:, [3]], ["CD4-1"], CELLS),
    "Antibody Capture,Gene Expression": COUNTS,
    "all": COUNTS,
    "Peaks": "no features of the type 'Peaks'; it has 'Gene Expression' (4), 'Antibody Capture' (1)"}
GENES_AS_ROWS = replace(BY_GENE, values=TYPES[""].values.T, row_names=TYPES[""].column_names)


def tenx(group="matrix", values=Y, **changes):
    matrix = sparse.csc_matrix(values.T.astype("i4"))
    names = ({"features/id": IDS, "features/name": GENES, "features/feature_type": changes.pop("types", EXPRESSION),
              "features/_all_tag_keys": ["genome"]} if group == "matrix" else {"genes": IDS, "gene_names": GENES})
    parts = dict(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, shape=matrix.shape, barcodes=CELLS)
    return {f"{group}/{name}": np.array(value, "S") if isinstance(value, list) else value
            for name, value in {**parts, **names, **changes}.items()}


GENOMES = hdf5({**tenx("hg19"), **tenx("mm10", 2 * Y)})
TENX_HDF5 = {
    "v3.h5": Case(hdf5(tenx()), COUNTS),
    "v3_named.h5": Case(hdf5(tenx()), COUNTS, "/matrix"),
    "v3_transposed.h5": Case(hdf5(tenx()), BY_GENE, transpose=True),
    **{f"v3_types_{n}.h5": Case(hdf5(tenx(types=MIXED)), TYPES[name], name) for n, name in enumerate(TYPES)},
    "v3_types_transposed.h5": Case(hdf5(tenx(types=MIXED)), GENES_AS_ROWS, transpose=True),
    "v3_peaks.h5": Case(hdf5(tenx(types=["Peaks"] * 5)), COUNTS),
    "v3_taken.h5": Case(hdf5(tenx(**{"features/name": ["A", "A", "A-1", "A", "A-1"]})),
                        replace(COUNTS, column_names=["A", "A-2", "A-1", "A-3", "A-1-1"])),
    "v2.h5": Case(hdf5(tenx("GRCh38")), replace(COUNTS, notes=["chose GRCh38 (7 x 5)"])),
    "v2_genomes.h5": Case(GENOMES, "holds 2 tables: hg19 (7 x 5), mm10 (7 x 5)"),
    "v2_one_genome.h5": Case(GENOMES, replace(COUNTS, values=2 * Y), "mm10"),
    "few_barcodes.h5": Case(hdf5(tenx(barcodes=CELLS[1:])), "has 6 entries, and the matrix 7"),
    "bad_shape.h5": Case(hdf5(tenx(shape=(5, -7))), "no valid shape"),
}


def market(matrix, **options):
    text = io.BytesIO()
    mmwrite(text, matrix, **options)
    return text.getvalue().decode()


def lines(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(*columns))


def files(contents):
    """A writer of the files, in the folder that it is given or in that of the matrix that it is given."""
    def write(path):
        folder = Path(path).parent if ".mtx" in path else Path(path)
        folder.mkdir()
        for name, text in contents.items():
            (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return write


MATRIX = market(sparse.coo_matrix(Y.T.astype(int)), comment='metadata_json: {"format_version": 2}\n 5" of "text')
V2 = {"matrix.mtx": MATRIX, "barcodes.tsv": lines(CELLS), "genes.tsv": lines(IDS, GENES)}
V3 = {"matrix.mtx.gz": MATRIX, "barcodes.tsv.gz": lines(CELLS), "features.tsv.gz": lines(IDS, GENES, EXPRESSION)}
SAMPLES = {f"GSM{n}_{name}": text for n in (1, 2) for name, text in V3.items()}
WITH_ANTIBODIES = files({**V3, "features.tsv.gz": lines(IDS, GENES, MIXED)})
TENX_FOLDERS = {
    "v2": Case(files(V2), COUNTS),
    "v3/": Case(files(V3), COUNTS),
    "transposed": Case(files(V3), BY_GENE, transpose=True),
    "windows": Case(files({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in V2.items()}), COUNTS),
    "unpacked_beside": Case(files({**V2, **V3, "._matrix.mtx": "x"}), COUNTS),
    "padded": Case(files({**V2, "genes.tsv": lines(IDS, GENES) + "\t\n"}), COUNTS),
    "identifiers_only": Case(files({**V2, "genes.tsv": lines(IDS)}), replace(COUNTS, column_names=IDS)),
    **{f"types_{n}": Case(WITH_ANTIBODIES, TYPES[name], name) for n, name in enumerate(TYPES)},
    "types_transposed": Case(WITH_ANTIBODIES, GENES_AS_ROWS, transpose=True),
    "by_file/matrix.mtx.gz": Case(files(V3), COUNTS),
    "one_sample/GSM2_matrix.mtx.gz": Case(files(SAMPLES), COUNTS),
    "samples": Case(files(SAMPLES), "holds 2 matrices | name one, as in samples/GSM1_matrix.mtx.gz"),
    "no_genes": Case(files({"matrix.mtx": MATRIX, "barcodes.tsv": lines(CELLS)}), "no features.tsv or genes.tsv"),
    "headed": Case(files({**V2, "barcodes.tsv": lines(["x", *CELLS])}), "has 8 names, but headed/matrix.mtx has 7"),
    "turned": Case(files({**V2, "matrix.mtx": market(sparse.coo_matrix(Y))}), "5 columns, one for each cell"),
    "named": Case(files(V2), "it names no types", "X"),
}

SQUARE = Y[:5] / 4
SYMMETRIES = {"general": Y / 4, "symmetric": SQUARE + SQUARE.T, "skew-symmetric": SQUARE - SQUARE.T}
BANNER = "%%MatrixMarket matrix coordinate real general\n"
MANY = np.random.default_rng(0).integers(0, 9, (251, 163))  # more than one piece
MARKET = {
    **{f"{kind}_{form.__name__}.mtx": Case(market(form(values), symmetry=kind), Table(values))
       for kind, values in SYMMETRIES.items() for form in (np.array, sparse.coo_matrix)},
    "pattern.mtx": Case(market(sparse.coo_matrix(Y), field="pattern"), Table(Y > 0, notes=["check the shape"])),
    "transposed.mtx.gz": Case(gzip.compress(MATRIX.encode()), Table(Y), transpose=True),
    "many.mtx": Case(market(sparse.coo_matrix(MANY)), Table(MANY)),
    "loose.mtx": Case("%%MatrixMarket MATRIX Coordinate Real General\n%\n\n 2\t2 4\n1e+00 2 1\n1 2 .5\n2 1 NA\n2 2 -0",
                      Table([[0, 1.5], [np.nan, 0]])),
    "zeros.mtx": Case(BANNER + "2 1 0\n", Table([[0], [0]])),
    "cut.mtx": Case(BANNER + "2 2 2\n1 1 5\n", "truncated: it has 1 of its 2 entries"),
    "more.mtx": Case(BANNER + "2 2 1\n1 1 5\n2 2 5\n", "line 4: more entries than the 1"),
    "from_zero.mtx": Case(BANNER + "2 2 1\n0 1 5\n", "line 3: row '0', column '1' is not within 1 to 2"),
    "outside.mtx": Case(BANNER + "2 2 1\n1 3 5\n", "line 3: row '1', column '3'"),
    "no_value.mtx": Case(BANNER + "2 2 1\n1 1\n", "line 3: expected an entry of 3 numbers"),
    "comma.mtx": Case(BANNER + "2 2 1\n1 1 1,234\n", "line 3: '1,234' is not a number"),
    "no_sizes.mtx": Case(BANNER, "expected the numbers of rows, columns and entries"),
    "both_sides.mtx": Case(BANNER.replace("general", "symmetric") + "2 2 2\n1 2 5\n2 1 5\n", "both sides"),
    "complex.mtx": Case(market(Y + 1j), "complex matrix"),
    "vector.mtx": Case(BANNER.replace("matrix", "vector") + "2 1\n1 5\n", "line 1: expected a Matrix Market banner"),
    "enormous.mtx": Case(BANNER + f"{10**11} {10**7} 0\n", "of memory"),
}

KINDS = ["B", "Tγδ", "B", "a&#b", "B", "B", "Tγδ"]


def loom(version=3, cells="CellID", genes="Gene"):
    def texts(names):
        return names if version == 3 else np.array([name.encode("ascii", "xmlcharrefreplace") for name in names])
    return hdf5({"matrix": Y.T.astype("f4"), "layers/spliced": 2 * Y.T.astype("u2"),
                 f"row_attrs/{genes}": texts(GENES), "row_attrs/Accession": texts(IDS),
                 f"col_attrs/{cells}": texts(CELLS), "col_attrs/Batch": np.arange(7) // 4,
                 "col_attrs/Kind": texts(KINDS),
                 "col_attrs/depth": Y.sum(1), "col_attrs/umap": Y[:, :2].astype(int), "col_graphs/knn/a": [1, 2]})


def with_named_indexes(file):
    """As anndata writes them through loompy: after the other columns."""
    file["matrix"] = Y.T
    for n, (name, texts) in enumerate({"row_attrs/ids": IDS, "row_attrs/symbol": UNIQUE, "col_attrs/barcode": CELLS,
                                       "col_attrs/kind": ["T"] * 7}.items()):
        file[name] = texts
        file[name].attrs["last_modified"] = f"20240101T120000.00000{n}Z"


LABELLED = replace(COUNTS, column_names=GENES, label_names=["Batch", "Kind"],
                   labels=[text for row in zip("0000111", KINDS) for text in row])
LOOM = {
    "v3.loom": Case(loom(), replace(LABELLED, notes=["choose among layers/spliced (7 x 5)"])),
    "v2.loom": Case(loom(2), LABELLED),
    "scanpy.loom": Case(loom(cells="obs_names", genes="var_names"), LABELLED),
    "named_index.loom": Case(hdf5(with_named_indexes), Table(Y, UNIQUE, CELLS, ["kind"], ["T"] * 7)),
    "layer.loom": Case(loom(), replace(LABELLED, values=2 * Y), "layers/spliced"),
    "as_stored_and_transposed.loom": Case(loom(), LABELLED, "matrix", True),
    "transposed.loom": Case(loom(), replace(BY_GENE, row_names=GENES, label_names=["Accession"], labels=IDS),
                            transpose=True),
    "embedding.loom": Case(loom(), replace(LABELLED, values=Y[:, :2], column_names=[], notes=[]), "col_attrs/umap"),
    "misnamed.loom": Case(loom(), "it holds layers/spliced (7 x 5), matrix (7 x 5) |", "spliced"),
}

PROBES, ARRAYS = ["7157", "1956", "672", "AFFX-1", "4609"], [f"GSM{n}" for n in range(7)]
DESCRIPTIONS = ["na", "12", "", "x", "1"]
GAPS = np.where(Y == 4, np.nan, Y)


def rows_of(*leading, missing=""):
    return lines(*leading, *([missing if np.isnan(cell) else f"{cell:g}" for cell in row] for row in GAPS))


SERIES = ('!Series_title\t"The 5" disk"\n!Series_summary\t"Open\n\n' + "!Sample_channel_count" + "\t1" * 7 +
          '\n!series_matrix_table_begin\n"ID_REF"' + "".join(f'\t"{name}"' for name in ARRAYS) + "\n")
GEO = SERIES + rows_of(PROBES, missing="null") + "!series_matrix_table_end\n"
GCT_12 = ("#1.2\n5\t7\n" + "\t".join(["Name", "Description", *ARRAYS]) + "\n" +
          rows_of(PROBES, DESCRIPTIONS))
GCT_13 = ("#1.3\n5\t7\t1\t2\n" + "\t".join(["id", "symbol", *ARRAYS]) + "\n" +
          "\t".join(["kind", "na", *KINDS]) + "\n" + "\t".join(["dose", "na", *"0000111"]) + "\n" +
          rows_of(PROBES, GENES, missing="NaN"))
BY_SAMPLE, BY_PROBE = Table(GAPS, PROBES, ARRAYS), Table(GAPS.T, ARRAYS, PROBES, warnings=["with a sample a column"])
PUBLISHED_TEXT = {
    "series_matrix.txt.gz": Case(gzip.compress(GEO.encode()), BY_SAMPLE, transpose=True),
    "series_as_it_lies.txt": Case(GEO, BY_PROBE),
    "series_matrix.csv": Case(GEO.replace("\t", ","), BY_SAMPLE, transpose=True),
    "series_cut.txt": Case(SERIES + rows_of(PROBES), replace(BY_SAMPLE, warnings=["may be cut short"]), transpose=True),
    "series_of_reads.txt": Case(SERIES + "!series_matrix_table_end\n", "a GEO series matrix, has no rows of numbers"),
    "v12.gct": Case(GCT_12, BY_SAMPLE, transpose=True),
    "v12_padded.gct": Case(GCT_12.replace("\n", "\t\t\t\r\n", 2), BY_SAMPLE, transpose=True),
    "v12.csv": Case(GCT_12.replace("\t", ",").replace("\n", ",,,\n", 2), BY_SAMPLE, transpose=True),
    "v12_as_it_lies.gct": Case(GCT_12, replace(BY_PROBE, label_names=["Description"], labels=DESCRIPTIONS)),
    "v13.gct": Case(GCT_13, replace(BY_SAMPLE, label_names=["kind", "dose"],
                                    labels=[text for row in zip(KINDS, "0000111") for text in row]), transpose=True),
    "v13_as_it_lies.gct": Case(GCT_13, replace(BY_PROBE, label_names=["symbol"], labels=GENES)),
    "cut.gct": Case(GCT_12.replace("5\t7", "6\t7", 1), "a GCT file that declares 6 x 7 numbers, but holds 5 x 7"),
    "version_as_title.txt": Case("#1.2\n5\t7\n6\t3\n4\t2.5\n", Table([[5, 7], [6, 3], [4, 2.5]])),
}

readings, test_cells = case_test({**TENX_HDF5, **TENX_FOLDERS, **MARKET, **LOOM, **PUBLISHED_TEXT})


def test_a_folder_is_a_source_like_any_other():
    files(V3)("counts")
    ardent("fit", data="counts", latent_dims=2, inducing=4, max_evals=3, out="run", ranks=2)
    ardent("resume", "run", max_evals=6)
    ardent("predict", "run", data="counts/", out="new.h5")
    assert list(load("run/model.h5", "names/rows")) == CELLS and load("new.h5", "mean").shape == Y.shape


def test_a_model_of_every_feature_finds_them_all_in_new_rows():
    WITH_ANTIBODIES("counts")
    ardent("fit", data="counts:all", latent_dims=1, inducing=3, max_evals=1, out="run")
    for name, source in dict(bare="counts", named="counts:all").items():
        ardent("predict", "run", data=source, out=f"{name}.h5")
    assert list(load("bare.h5", "log_density")) == list(load("named.h5", "log_density"))
