"""The oil-flow and Frey experiments of Titsias and Lawrence (2010), on data that the user supplies."""

import numpy as np
from scipy.io import loadmat
from scipy.spatial import KDTree

from bench.timing import lacking, supplied, timed
from support.cases import hide
from support.program import ardent, load, params_of, save_table


def neighbour_errors(points, labels):
    return (labels[KDTree(points).query(points, 2)[1][:, 1]] != labels).sum()


def imputed(rng, truth, fraction):
    """The absolute errors in hidden cells of new rows, and the share inside the 95% intervals."""
    partial, hidden = hide(rng, truth, fraction)
    ardent("predict", "run", data=save_table("new", partial), out="filled.h5", ranks=2)
    error = abs(load("filled.h5", "mean") - truth)[hidden]
    return error, (error < 1.96 * np.sqrt(load("filled.h5", "var")[hidden])).mean()


def on_oil(rng, folder):
    timed("fit", data=folder / "DataTrn.txt", latent_dims=10, inducing=50, max_evals=1000, ranks=2)
    p, labels = params_of("run"), np.loadtxt(folder / "DataTrnLbls.txt").argmax(1)
    points = (p["latent_mean"] * np.sqrt(p["ard"]))[:, np.argsort(-p["ard"])]
    yield ("Oil flow: nearest-neighbour errors in 1,000 rows", f"{neighbour_errors(points, labels)} in all dimensions, "
           f"{neighbour_errors(points[:, :2], labels)} in the two of largest weight", "")
    error, coverage = imputed(rng, np.loadtxt(folder / "DataTst.txt"), 0.3)
    yield ("Oil flow: new rows, 30% missing",
           f"median error {np.median(error):.4f}; 95% intervals hold {coverage:.1%}", "")


def on_frey(rng, path):
    faces = rng.permutation(loadmat(path)["ff"].T.astype(float))
    seconds = timed("fit", data=save_table("y", faces[:1000]), latent_dims=30, inducing=50, max_evals=800, ranks=2)
    error, coverage = imputed(rng, faces[1000:], 0.5)
    yield (f"Frey faces: half of each of {len(faces) - 1000} new images missing",
           f"mean absolute error {error.mean():.2f}; 95% intervals hold {coverage:.1%}; fitted in {seconds:.0f} s",
           "the paper's 7.40")


def measure():
    for name, variable, rows in [("Oil flow", "OIL", on_oil), ("Frey faces", "FREY", on_frey)]:
        path = supplied(variable)
        yield from rows(np.random.default_rng(1), path) if path else [lacking(name, variable)]
