"""Files with named columns, and a way to see the table that a fit was given."""

import csv

import h5py
import numpy as np
from scipy import sparse

from support.program import ardent, load

QUICK = dict(latent_dims=1, inducing=3, max_evals=1)


def save_sheet(path, columns, transposed=False):
    rows = [list(columns), *zip(*[["" if cell != cell else cell for cell in np.asarray(cells).tolist()]
                                  for cells in columns.values()])]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(zip(*rows) if transposed else rows)
    return path


def save_h5ad(path, X, genes, obs=None, names=None):
    """An `obs` column is an array, or a dict of the parts of a categorical or nullable one."""
    def put(group, name, values):
        values = np.asarray(values)
        group[name] = values.astype(object).astype(h5py.string_dtype()) if values.dtype.kind == "U" else values

    with h5py.File(path, "w") as file:
        if sparse.issparse(X):
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(X, part)
            file["X"].attrs.update({"encoding-type": f"{X.format}_matrix", "shape": X.shape})
        else:
            file["X"] = X
        put(file, "var/_index", genes)
        put(file, "obs/_index", names or [f"cell{n}" for n in range(X.shape[0])])
        for name, column in (obs or {}).items():
            for part, values in column.items() if isinstance(column, dict) else [(None, column)]:
                put(file, f"obs/{name}/{part}" if part else f"obs/{name}", values)
    return path


def quick_fit(out="run", **options):
    return ardent("fit", out=out, **{**QUICK, **options})


def names_in(run, what="columns"):
    return list(load(f"{run}/model.h5", f"names/{what}"))


def labels_in(run):
    return dict(zip(names_in(run, "label_columns"), map(list, load(f"{run}/model.h5", "names/labels").T)))


def fingerprint(run):
    """The shapes of a run's tables, and hashes of all their cells in order."""
    return list(load(f"{run}/model.h5", "run/fingerprint"))


def save_sparse(Y, name="y.h5ad"):
    return save_h5ad(name, sparse.csr_matrix(Y), [f"g{d}" for d in range(Y.shape[1])])
