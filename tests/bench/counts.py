"""The size that a fit and a sweep find in simulated sequencing counts."""

import itertools
import shutil

import numpy as np

from support.cases import sequenced
from support.program import ardent, load, params_of, save_table

OPTIONS = dict(preprocess="log-normalize", depth_covariate=True, top_columns=200, ranks=2)


def sizes(depth_sd):
    """For each table: the fit's size less the true one, whether it warned, and the sweep's size less the true one."""
    for seed, (Q, level, _) in enumerate(itertools.product((2, 4), (-1.5, 0.5), range(5))):
        data = save_table("y", sequenced(np.random.default_rng(seed), 600, 400, Q, level, depth_sd))
        doubted = "not to be trusted" in ardent("fit", data=data, latent_dims=7, out="fit", **OPTIONS)
        ardent("sweep", data=data, latent_dims="1-7", folds=3, out="sweep", **OPTIONS)
        yield load("fit/model.h5", "active").sum() - Q, doubted, len(params_of("sweep/best")["ard"]) - Q
        shutil.rmtree("fit")
        shutil.rmtree("sweep")


def tally(excess):
    return ", ".join(str(count) for count in np.bincount(np.clip(excess, -1, 2) + 1, minlength=4))


def measure():
    for depth_sd in (0.3, 0.7):
        fit, doubted, sweep = np.array(list(sizes(depth_sd))).T
        yield (f"{len(fit)} tables of 600 x 400 counts, with a spread of {depth_sd} in log depth: sizes that are "
               "too low, right, one too high, higher", f"fit {tally(fit)}; sweep {tally(sweep)}", "")
        yield "Fits with a wrong size and no warning", str(((fit != 0) & (doubted == 0)).sum()), "0"
