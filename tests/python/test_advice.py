"""Messages spell options as Python does, and advice runs where it is printed."""

import html
import re

import anndata
import numpy as np
import pandas as pd
import pytest

import ardent
from ardent.advice import Call
from support.cases import manifold

OPTIONS = dict(latent_dims=4, inducing=12, noise_model="shared", robust=False)
AGAIN, CONFIRM = "Fit again: ", "To confirm the size on held-out rows: "


@pytest.fixture
def table(rng):
    """One dimension and a batch. Two noisy columns take dimensions of their own under one noise level."""
    batch = rng.choice(["u", "v"], 200)
    Y = manifold(rng, 200, 8, 1) + np.r_[1, 1, np.zeros(6)] * rng.normal(size=(200, 8))
    Y += np.outer(batch == "u", rng.normal(size=8))
    return pd.DataFrame(Y, [f"c{n}" for n in range(200)]).add_prefix("g").assign(batch=batch)


def advised(summary, lead):
    [code] = re.findall(f"^Next: {lead}(.*)", str(summary), re.M)
    return code


def test_a_models_advice_keeps_the_tables_that_fit_was_given(table):
    names = dict(model=ardent.GPLVM(**OPTIONS, out="run").fit(table, covariates="batch"), X=table, ardent=ardent)
    model = names["model"]
    assert html.escape(advised(model.summary(), AGAIN), quote=False)[:12] in model.report().html
    assert "--" not in str(model.summary()) and "ardent-" not in str(model.summary())
    eval(advised(model.summary(), AGAIN), names)
    assert model.noise_model == "column" and model.n_components_ == 1 and "covariates/effects" in model.arrays_
    best = eval(advised(model.summary(), CONFIRM), names).best
    assert best.latent_dims == 1 and "covariates/effects" in best.arrays_


def test_the_advice_of_embed_needs_no_model(table):
    genes = table.filter(like="g")
    adata = anndata.AnnData(0 * genes.assign(idle=0.0), table[["batch"]], layers=dict(y=genes.assign(idle=np.inf)))
    adata.var["highly_variable"] = adata.var_names != "idle"
    names = dict(adata=adata, ardent=ardent)
    ardent.embed(adata, layer="y", key_added="gp", covariates=["batch"], **OPTIONS)
    eval(advised(adata.uns["gp"]["summary"], AGAIN), names)
    assert adata.obsm["gp"].shape == (200, 1) and adata.uns["gp"]["params"]["noise_model"] == "column"
    best = eval(advised(adata.uns["gp"]["summary"], CONFIRM), names).best
    assert best.latent_dims == 1 and best.n_features_in_ == 8 and "covariates/effects" in best.arrays_


@pytest.mark.parametrize("said, meant", [
    ("Try --latent-dims 6. Add --standardize or --noise-model column; raise --inducing now",
     "Try latent_dims=6. Add standardize=True or noise_model='column'; raise `inducing` now"),
    ("Compare a fit without --robust, or --robust=off.", "Compare a fit with robust=False, or robust=False."),
    ("add --codes batch", "add codes='batch'"), ("--codes goes with --covariates", "`codes` goes with `covariates`"),
    ("with --where 'NAME!=' or --prior-sd 0.5.", "with where='NAME!=' or prior_sd=0.5."),
    ("--view-preprocess adt=none leaves it (--top-columns)", "view_preprocess='adt=none' leaves it (`top_columns`)"),
    ("Check that --data holds the outputs and --inputs the", "Check that y holds the outputs and X the"),
    ("try ardent sweep with --inducing 50,100.", "try ardent.sweep(model, X, y, inducing='50,100', out=None)."),
    ("the column 'a--seed' of --other", "the column 'a--seed' of --other")])
def test_options_become_keywords(said, meant):
    options = ardent.GPLVM(out="run").get_params()
    assert Call(options, dict(inputs="X", data="y"), {}).reword(said) == meant
