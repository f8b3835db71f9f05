"""Counts need no option in Python either."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import ardent
from support.count_tables import draw, rates, votes

SMALL = dict(latent_dims=2, inducing=8, max_evals=40)


def test_a_frame_of_counts_is_fitted_filled_and_brought_to_one_depth(rng):
    mean = rates(rng, 120, 30, 1, level=2)
    whole = pd.DataFrame(draw(rng, mean, 10), [f"c{n}" for n in range(120)], [f"g{d}" for d in range(30)])
    table = whole.mask(rng.random(whole.shape) < 0.1)
    model = ardent.GPLVM(**SMALL).fit(table)
    assert model.likelihood_ == "negative-binomial" and list(model.dispersion_.index) == list(table)
    assert 5 < model.dispersion_.median() < 20
    assert np.corrcoef(np.log(model.depth_.loc[table.index]), np.log(mean.sum(1)))[0, 1] > 0.9

    filled, gaps = model.impute(table).values, table.isna().values
    assert (filled[~gaps] == whole.values[~gaps]).all() and np.median(np.abs(np.log(filled[gaps] / mean[gaps]))) < 0.2
    twins = pd.concat([whole[:5], 4 * whole[:5]], ignore_index=True)
    own, same = (model.reconstruct(twins, same_depth=flag).values.sum(1) for flag in (False, True))
    np.testing.assert_allclose(own[5:] / own[:5], 4, rtol=0.15)
    np.testing.assert_allclose(same[5:] / same[:5], 1, rtol=0.15)
    assert 0 > model.score(whole[:20]) > model.score(whole[:20].set_axis(np.roll(whole.columns, 1), axis=1))
    with pytest.raises(ValueError, match="0.5 is not whole"):
        model.transform(whole[:3] * 0 + 0.5)


def test_embed_keeps_sparse_counts_sparse_and_a_loaded_model_fits_alike(rng):
    adata = anndata.AnnData(sparse.csr_matrix(draw(rng, rates(rng, 60, 2100, 1, level=-3))))
    options = dict(SMALL, max_evals=3)
    ardent.embed(adata, out="run", **options)
    model = ardent.load("run")
    assert model.arrays_["run/fingerprint"][2] < 0, "the hash's sign tells the form"
    assert len(model.dispersion_) == 2000 and len(adata.varm["ardent_slopes"]) == 2100
    assert clone(model).set_params(out=None).fit(adata).objective_ == model.objective_
    assert len(ardent.GPLVM(top_columns=0, **options).fit(adata).dispersion_) == 2100


def test_a_regression_on_yes_or_no_predicts_probabilities(rng):
    X = rng.normal(size=(400, 2))
    chance = 1 / (1 + np.exp(-3 * X[:, 0]))
    model = ardent.SparseGP(inducing=8, max_evals=40).fit(X, rng.random(400) < chance)
    assert model.likelihood_ == "bernoulli" and np.mean(np.abs(model.predict(X) - chance)) < 0.06
    assert not hasattr(model, "dispersion_") and not hasattr(model, "depth_")


def test_views_take_their_likelihoods_as_a_mapping(rng):
    model = ardent.GPLVM(view={"v": votes(rng, 40, 8, 1)}, view_likelihood={"v": "gaussian"}, max_evals=2)
    model.fit(draw(rng, rates(rng, 40, 8, 1)))
    assert model.likelihood_ == "negative-binomial" and "params/views/v/likelihood" not in model.arrays_


def test_naming_a_noise_model_keeps_counts_gaussian(rng):
    counts, quick = draw(rng, rates(rng, 60, 12, 1, 0.5)), dict(SMALL, max_evals=2)
    assert clone(ardent.GPLVM(**quick)).fit(counts).likelihood_ == "negative-binomial"
    assert clone(ardent.GPLVM(noise_model="column", **quick)).fit(counts).likelihood_ == "gaussian"
