"""What ardent.embed writes into AnnData. The manual's example hands that to scanpy itself."""

import warnings

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import kneighbors_graph

from ardent import GPLVM, embed, load
from support.program import ardent

QUICK = dict(latent_dims=2, inducing=10, max_evals=60)


@pytest.fixture
def cells(rng):
    """Three types in two batches. Each type has ten markers, among the last 30 of 60 genes."""
    kind, batch = rng.integers(3, size=150), rng.integers(2, size=150)
    rates = 5 * np.exp(batch[:, None] * rng.normal(size=60) / 2)
    rates[:, 30:] *= 1 + 7 * (np.arange(30) // 10 == kind[:, None])
    obs = pd.DataFrame(dict(kind=pd.Categorical(kind), batch=pd.Categorical(batch), good=np.arange(150) % 5 > 0),
                       [f"c{n}" for n in range(150)])
    return anndata.AnnData(sparse.csr_matrix(rng.poisson(rates).astype("float32")), obs,
                           pd.DataFrame(index=[f"g{d}" for d in range(60)]))


def test_neighbours_are_of_one_type_and_the_file_keeps_it_all(cells):
    assert embed(cells, covariates="batch", preprocess="log-normalize", top_columns=45, **QUICK) is None
    first, second = kneighbors_graph(cells.obsm["X_ardent"], 7).nonzero()
    kinds, batches = (np.mean(column[first] == column[second]) for column in cells.obs[["kind", "batch"]].to_numpy().T)
    assert kinds > 0.99 and batches < 0.65
    strength = np.linalg.norm(cells.varm["ardent_slopes"], axis=1)
    assert set(np.argsort(-strength)[:30]) == set(range(30, 60)) and (strength == 0).sum() == 15
    cells.write_h5ad("cells.h5ad")
    record = anndata.read_h5ad("cells.h5ad").uns["ardent"]
    assert record["params"]["covariates"] == "batch" and len(record["dimensions"]) == 2 and record["summary"]


def test_a_layer_a_key_and_a_copy(cells):
    cells.layers["roots"] = cells.X.sqrt()
    other = embed(cells, layer="roots", key_added="X_gp", copy=True, covariates=cells.obs.batch, random_state=3,
                  robust=False, **QUICK)
    assert not cells.obsm and not cells.uns
    embed(cells, preprocess="sqrt", covariates="batch", seed=3, **QUICK)
    assert other.obsm["X_gp"] == pytest.approx(cells.obsm["X_ardent"], abs=0.02)
    assert other.varm["X_gp"].shape == (60, 2) and other.uns["X_gp"]["params"]["covariates"] == "(given as values)"


@pytest.mark.parametrize("choice", [dict(layer="half roots"), dict(use_rep="X:low"), dict(use_raw=True)], ids=str)
def test_a_kept_model_reads_the_table_that_it_was_fitted_to(cells, choice):
    roots = cells.X.sqrt()
    cells.layers["half roots"], cells.obsm["X:low"], cells.raw = roots, roots.toarray(), anndata.AnnData(roots)
    embed(cells, covariates="batch", out="run", **choice, **QUICK)
    model, placed = load("run"), cells.obsm["X_ardent"]
    assert choice.items() <= model.get_params().items() and ("ardent_slopes" in cells.varm) == ("layer" in choice)
    assert model.transform(cells).to_numpy() == pytest.approx(placed, abs=0.15)
    assert (model.fit(cells).embedding_.to_numpy() == placed).all()
    with pytest.raises(ValueError, match="the AnnData has no"):
        model.transform(anndata.AnnData(cells.X, cells.obs, cells.var))


def test_a_layer_is_read_from_a_path_and_is_what_impute_fills(cells):
    cells.layers["roots"] = np.sqrt(cells.X.toarray())
    cells.layers["roots"][3, 40] = np.nan
    cells.write_h5ad("cells.h5ad")
    ardent("fit", data="cells.h5ad:layers/roots", out="run", **QUICK)
    model, by_path = load("run"), GPLVM(**QUICK, noise_model="shared", robust=False).fit("cells.h5ad:layers/roots")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for placed in (model.transform("cells.h5ad"), by_path.transform(cells), model.transform(cells.to_df("roots"))):
            pd.testing.assert_frame_equal(placed, model.transform(cells))
        for X in (cells, "cells.h5ad"):
            assert by_path.set_params(use_rep="X").transform(X).equals(model.transform(cells.to_df()))
    filled = model.impute(cells)
    assert filled.layers["roots"][3, 40] == np.float32(model.reconstruct(cells).iloc[3, 40])
    assert (filled.X != cells.X).nnz == 0 and np.isnan(cells.layers["roots"][3, 40])
    with pytest.raises(ValueError, match="are for AnnData, and X is DataFrame"):
        model.fit(cells.to_df())


def test_a_second_call_leaves_nothing_of_the_first(cells):
    cells.obs["day"], cells.obs["tags"] = 1.0 * cells.obs.kind.cat.codes, [["a", n] for n in range(150)]
    embed(cells, prior_mean="day", key_added=None, **QUICK | dict(max_evals=5))
    assert "ardent_pseudotime" in cells.obs and "ardent_slopes" in cells.varm
    embed(cells, use_rep="X_ardent", n_comps=1, max_evals=5)
    assert "ardent_pseudotime" not in cells.obs and not cells.varm and list(cells.uns["ardent"]["slopes"]) == ["data"]
    with pytest.raises(ValueError, match="'tags' holds lists"):
        embed(cells, covariates="tags")
    del cells.obs["tags"]
    cells.write_h5ad("cells.h5ad")


def test_a_file_that_is_open_in_backed_mode(cells):
    cells.write_h5ad("cells.h5ad")
    backed, options = anndata.read_h5ad("cells.h5ad", backed="r"), QUICK | dict(covariates="batch", max_evals=5)
    embed(backed, **options)
    assert (GPLVM(**options).fit("cells.h5ad").embedding_.to_numpy() == backed.obsm["X_ardent"]).all()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_raw_is_taken_and_mudata_is_refused_with_the_way_to_give_it(cells):
    cells.raw, model = cells, GPLVM(**QUICK | dict(max_evals=5), covariates="batch")
    pd.testing.assert_frame_equal(model.fit(cells[:, :9].raw).embedding_, model.fit(cells).embedding_)
    with pytest.raises(ValueError, match="use_raw=True"):
        embed(cells.raw)
    mdata = mudata.MuData(dict(rna=cells[:, :40].copy(), prot=cells[::-1, 40:].copy()))
    mdata.write("both.h5mu")
    by_path = clone(model).set_params(out="run").fit("both.h5mu:rna")
    assert by_path.objective_ == model.fit(mdata["rna"]).objective_ and load("run").covariates == "batch"
    for call in (embed, model.fit):
        with pytest.raises(ValueError, match="is a MuData") as refusal:
            call(mdata)
    assert eval(f"model.fit({str(refusal.value).partition('views: ')[2]})").view_slopes_["prot"].shape[0] == 20


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_slopes_go_to_their_genes_through_a_mask_a_drop_and_repeated_names(cells):
    cells.var["highly_variable"] = np.arange(60) % 2 == 1
    cells.var_names = [*cells.var_names[:-1], "g57"]
    embed(cells, preprocess="sqrt", drop="g31", out="run", **QUICK)
    fitted = [d for d in range(1, 60, 2) if d != 31]
    assert (cells.varm["ardent_slopes"][fitted] == load("run").slopes_.to_numpy()).all()
    assert not np.delete(cells.varm["ardent_slopes"], fitted, 0).any()
    assert load("run").transform(cells).to_numpy() == pytest.approx(cells.obsm["X_ardent"], abs=0.15)
    embed(cells, preprocess="sqrt", mask_var=None, **QUICK)
    assert cells.varm["ardent_slopes"].all()


def test_a_view_in_obsm_and_a_pseudotime(cells, rng):
    cells.obsm["protein"], cells.obs["day"] = rng.random((150, 3)), 10.0 * cells.obs.kind.cat.codes
    embed(cells, preprocess="sqrt", view=dict(protein="protein"), prior_mean="day", prior_sd=1, out="run", **QUICK)
    offsets = load("run").arrays_["params/views/protein/offset"]
    assert offsets == pytest.approx(np.sqrt(cells.obsm["protein"]).mean(0))
    assert 0 < (cells.obs.ardent_pseudotime - cells.obs.day).std() < 2


@pytest.mark.parametrize("as_given", [np.asarray, pd.DataFrame])
def test_keys_of_obsm_work_by_path_as_in_memory(cells, rng, as_given):
    for key, width in (("protein", 3), ("scores", 2)):
        cells.obsm[key] = as_given(pd.DataFrame(rng.random((150, width)), cells.obs_names).add_prefix(key))
    cells.write_h5ad("cells.h5ad")
    options = dict(QUICK, max_evals=5, view=dict(p="protein"), covariates="scores")
    model, by_path = GPLVM(**options).fit(cells), GPLVM(**options, out="run").fit("cells.h5ad")
    for placed in (by_path.transform(cells), model.transform("cells.h5ad"), load("run").transform(cells)):
        pd.testing.assert_frame_equal(placed, model.transform(cells))


def test_cells_that_where_leaves_out_are_placed_too(cells):
    embed(cells, preprocess="sqrt", covariates=cells.obs.batch, where=dict(good=True), **QUICK)
    points = pd.DataFrame(cells.obsm["X_ardent"]).assign(kind=cells.obs.kind.to_numpy(), good=cells.obs.good.to_numpy())
    centres = points.groupby(["good", "kind"], observed=True).mean()
    assert abs(centres.loc[True] - centres.loc[False]).max(axis=None) < 0.2 * centres.std().min()


@pytest.mark.parametrize("options, cause", [(dict(layer="raw"), "no layer 'raw'"),
                                            (dict(layer="a", use_rep="b"), "give only one"),
                                            (dict(key_added=3), "key_added takes a name"),
                                            (dict(mask_var="hv"), "no column 'hv'"),
                                            (dict(mask_var=[1, 2]), "True or False for each of the 60")])
def test_bad_choices_change_nothing(cells, options, cause):
    with pytest.raises(ValueError, match=cause):
        embed(cells, **options)
    assert not cells.obsm and not cells.varm and not cells.uns
