"""The size that a fit and a sweep find in simulated sequencing counts."""

import itertools
import shutil

import numpy as np

from support.cases import sequenced
from support.program import ardent, load, params_of, save_table

OPTIONS = dict(preprocess="log-normalize", depth_covariate=True, top_columns=200, inducing=30, max_evals=400, ranks=2)


def measure():
    found = []
    for seed, (Q, level, depth_sd, _) in enumerate(itertools.product((2, 4), (-1.5, 0.5), (0.3, 0.7), range(5))):
        data = save_table("y", sequenced(np.random.default_rng(seed), 600, 400, Q, level, depth_sd))
        doubted = "not to be trusted" in ardent("fit", data=data, latent_dims=7, out="fit", **OPTIONS)
        ardent("sweep", data=data, latent_dims="1-7", folds=3, out="sweep", **OPTIONS)
        found.append((load("fit/model.h5", "active").sum() - Q, doubted, len(params_of("sweep/best")["ard"]) - Q))
        shutil.rmtree("fit")
        shutil.rmtree("sweep")
    fit, doubted, sweep = np.array(found).T
    yield (f"{len(found)} tables of 600 x 400 counts: a fit's size is too low, right, too high",
           f"{(fit < 0).sum()}, {(fit == 0).sum()}, {(fit > 0).sum()}", "")
    yield "Wrong sizes with no warning", str(((fit != 0) & (doubted == 0)).sum()), "0"
    yield ("A sweep's size is too low, right, one too high, higher",
           f"{(sweep < 0).sum()}, {(sweep == 0).sum()}, {(sweep == 1).sum()}, {(sweep > 1).sum()}", "")
