"""One model a digit, as in Titsias and Lawrence (2010), cross-validated on the USPS training set."""

import numpy as np

from bench.timing import lacking, supplied, timed
from support.program import ardent, load, save_table

FOLDS = 5


def errors(Y, digit, held, **options):
    new, densities = save_table("new", Y[held]), []
    for one in range(10):
        timed("fit", data=save_table("y", Y[~held & (digit == one)]), latent_dims=10, inducing=50, **options)
        ardent("predict", "run", data=new, out="placed.h5")
        densities.append(load("placed.h5", "log_density"))
    return (np.argmax(densities, 0) != digit[held]).sum()


def measure():
    path = supplied("USPS")
    if not path:
        yield lacking("USPS digits", "USPS")
        return
    Y, digit = load(path, "Y").astype(float), load(path, "digit")
    fold = np.arange(len(Y)) * FOLDS // len(Y)  # in runs, since neighbouring digits share a writer
    for name, options in [("plain", {}), ("--robust", dict(robust=True))]:
        count = sum(errors(Y, digit, fold == k, **options) for k in range(FOLDS))
        yield f"USPS digits, {name}: errors over {FOLDS} folds", f"{count} of {len(Y):,} ({count / len(Y):.2%})", ""
