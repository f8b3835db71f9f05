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

OPTIONS = dict(latent_dims=3, inducing=20)
CONFIRM = "To confirm the size on held-out rows: "


@pytest.fixture
def table(rng):
    """One dimension and a batch."""
    batch = rng.choice(["u", "v"], 100)
    Y = manifold(rng, 100, 8, 1) + np.outer(batch == "u", rng.normal(size=8))
    return pd.DataFrame(Y, [f"c{n}" for n in range(100)]).add_prefix("g").assign(batch=batch)


def advised(summary, lead):
    [code] = re.findall(f"^Next: {lead}(.*)", str(summary), re.M)
    return code


def test_a_models_advice_keeps_the_tables_that_fit_was_given(table):
    names = dict(model=ardent.GPLVM(**OPTIONS, out="run").fit(table, covariates="batch"), X=table, ardent=ardent)
    model = names["model"]
    assert html.escape(advised(model.summary(), CONFIRM), quote=False)[:12] in model.report().html
    assert "--" not in str(model.summary()) and "ardent-" not in str(model.summary())
    best = eval(advised(model.summary(), CONFIRM), names).best
    assert best.latent_dims == 1 and "covariates/effects" in best.arrays_


def test_the_advice_of_embed_needs_no_model(table):
    genes = table.filter(like="g")
    adata = anndata.AnnData(0 * genes.assign(idle=0.0), table[["batch"]], layers=dict(y=genes.assign(idle=np.inf)))
    adata.var["highly_variable"] = adata.var_names != "idle"
    names = dict(adata=adata, ardent=ardent)
    ardent.embed(adata, layer="y", key_added="gp", covariates=["batch"], **OPTIONS)
    assert adata.obsm["gp"].shape == (100, 1)
    best = eval(advised(adata.uns["gp"]["summary"], CONFIRM), names).best
    assert best.latent_dims == 1 and best.n_features_in_ == 8 and "covariates/effects" in best.arrays_


@pytest.mark.parametrize("said, meant", [
    ("Try --latent-dims 6. Add --standardize or --noise-model column; raise --inducing now",
     "Try latent_dims=6. Add `standardize` or noise_model='column'; raise `inducing` now"),
    ("Compare a fit without --robust, or --robust=off.", "Compare a fit without `robust`, or robust=False."),
    ("add --codes=batch", "add codes='batch'"), (r"--codes='it'\''s'", 'codes="it\'s"'),
    ("--codes goes with --covariates", "`codes` goes with `covariates`"),
    ("with --where 'NAME!=' or --prior-sd 0.5.", "with where='NAME!=' or prior_sd=0.5."),
    ("--view-preprocess adt=none leaves it (--top-columns)", "view_preprocess='adt=none' leaves it (`top_columns`)"),
    ("Check that --data holds the outputs and --inputs the", "Check that y holds the outputs and X the"),
    ("try ardent sweep with --inducing 50,100.", "try ardent.sweep with inducing='50,100'."),
    ("Then: ardent sweep --data 'a b' --inducing 5-7 --out 'c --seed'\nor --seed 2",
     "Then: ardent.sweep(model, X, y, inducing='5-7', out='c --seed')\nor seed=2"),
    ("the column 'a: ardent sweep --b'", "the column 'a: ardent sweep --b'"),
    ("as in FILE:session,trial", "as in ['session', 'trial']"),
    ("the column 'a--seed' of --other", "the column 'a--seed' of --other")])
def test_options_become_keywords(said, meant):
    options = ardent.GPLVM(out="run").get_params()
    assert Call(options, dict(inputs="X", data="y"), {}).reword(said) == meant
