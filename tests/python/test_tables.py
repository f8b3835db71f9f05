"""A table in memory gives the very fit that the command makes of it in a file, and gets its names back."""

import functools
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from scipy import sparse

from ardent import GPLVM, ArdentWarning, SparseGP, load
from support import program
from support.cases import manifold, two_views
from support.program import params_of, save_table

QUICK = dict(latent_dims=2, inducing=6, max_evals=8)
ardent = functools.partial(program.ardent, plain=False)


def assert_same(model, run="run"):
    for name, value in params_of(run).items():
        assert (model.arrays_[f"params/{name}"] == value).all(), name


def save(frame, path="t.csv"):
    frame.to_csv(path, float_format="%.17g")
    return path


def with_duplicates(Y):
    half = sparse.coo_array(Y / 2)
    return sparse.csr_array((np.repeat(half.data, 2), np.repeat(half.col, 2), 2 * half.tocsr().indptr), Y.shape)


FORMS = {
    "list": np.ndarray.tolist, "Fortran order": np.asfortranarray, "float32": np.float32, "int8": np.int8,
    "matrix": np.matrix, "strided": lambda Y: np.repeat(Y, 2, 1)[:, ::2], "big-endian": lambda Y: Y.astype(">f8"),
    "frame": pd.DataFrame, "nullable": lambda Y: pd.DataFrame(Y).astype("Int64"),
    "objects": lambda Y: pd.DataFrame(Y).astype(object),
    "sparse frame": lambda Y: pd.DataFrame(Y).astype(pd.SparseDtype(float, 0)),
    "two levels": lambda Y: pd.DataFrame(Y, pd.MultiIndex.from_product([range(8), list("abcde")]),
                                         pd.MultiIndex.from_product([["x", "y"], range(3)])),
    "csr": sparse.csr_matrix, "csc": sparse.csc_array, "lil": sparse.lil_matrix, "duplicates": with_duplicates,
    "AnnData": anndata.AnnData, "sparse AnnData": lambda Y: anndata.AnnData(sparse.csr_matrix(Y)),
    "part of AnnData": lambda Y: anndata.AnnData(sparse.csr_matrix(np.vstack([Y, Y])))[:40],
    "path": lambda Y: Path("y.h5"), "source": lambda Y: "y.h5:/Y",
}


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table(rng, form):
    Y = np.round(4 * manifold(rng, 40, 6, 1))
    ardent("fit", data=save_table("y", Y), out="run", **QUICK)
    assert_same(GPLVM(**QUICK).fit(FORMS[form](Y)))


def test_every_form_of_a_gap(rng):
    Y = np.round(4 * manifold(rng, 40, 6, 1))
    Y[rng.random(Y.shape) < 0.1] = np.nan
    ardent("fit", data=save_table("y", Y), out="run", **QUICK)
    frame = pd.DataFrame(Y)
    for table in (np.ma.array(np.nan_to_num(Y).astype(int), mask=np.isnan(Y)), frame.astype("Int64"),
                  frame.astype(object).where(frame.notna(), None), sparse.csr_matrix(Y)):
        assert_same(GPLVM(**QUICK).fit(table))


@pytest.mark.parametrize("backed", [sparse.csr_matrix, np.asarray])
def test_anndata_that_is_backed_by_its_file(rng, backed):
    anndata.AnnData(backed(manifold(rng, 40, 6, 1))).write_h5ad("y.h5ad")
    ardent("fit", data="y.h5ad", out="run", **QUICK)
    assert_same(GPLVM(**QUICK).fit(anndata.read_h5ad("y.h5ad", backed="r")))


@pytest.mark.parametrize("roles", [dict(covariates="batch", time="hour", sequence="trial"),
                                   dict(covariates=["batch", "hour"]), dict(prior_mean="hour")], ids=str)
def test_known_things_by_name_as_values_and_in_a_file(samples, roles):
    sources = {role: "t.csv:" + ",".join(np.atleast_1d(names)) for role, names in roles.items()}
    ardent("fit", data=save(samples), out="run", **QUICK, **sources)
    ardent("predict", "run", data="t.csv", out="placed.h5", **sources)
    genes = samples.filter(like="g")
    cells = anndata.AnnData(genes, obs=samples[["hour", "batch", "trial"]])
    cells.write_h5ad("cells.h5ad")
    expected = load("run").transform(samples)
    for X in (samples, cells, "t.csv", "cells.h5ad"):
        model = GPLVM(**QUICK, **roles).fit(X)
        assert_same(model)
        pd.testing.assert_frame_equal(model.transform(X), expected)
    pd.testing.assert_frame_equal(GPLVM(**QUICK).fit(samples, **roles).transform(samples), expected)
    for convert in (lambda part: part, lambda part: part.to_numpy(), lambda part: part.to_numpy().tolist()):
        values = {role: convert(samples[names]) for role, names in roles.items()}
        model = GPLVM(**QUICK).fit(genes.to_numpy(), **values)
        assert_same(model)
        assert (model.transform(genes.to_numpy(), **values) == expected.to_numpy()).all()
        placed = GPLVM(**QUICK, **values).fit_transform(genes.to_numpy())
        assert (placed == (model.embedding_ if "time" in roles else expected.to_numpy())).all()


def test_values_are_never_taken_for_other_rows(samples):
    genes = samples.filter(like="g")
    with pytest.raises(ValueError, match="fitted with `covariates`, and needs them"):
        GPLVM(**QUICK, covariates=samples.batch).fit(genes).transform(genes[::-1])
    same, backwards = (GPLVM(**QUICK).fit(genes, covariates=batch) for batch in (samples.batch, samples.batch[::-1]))
    assert same.embedding_.equals(backwards.embedding_)
    with pytest.warns(ArdentWarning, match="taken as one sequence"):
        GPLVM(**QUICK, time="rows", sequence=samples.trial).fit(genes).transform(genes)
    with pytest.warns(ArdentWarning, match="without a prior mean"):
        GPLVM(**QUICK, prior_mean=samples.hour).fit(genes).transform(genes)
    with pytest.raises(ValueError, match="'g1' held numbers in the fit"):
        GPLVM(**QUICK).fit(genes).transform(genes.assign(g1=["n.d.", *genes.g1[1:]]))
    with pytest.raises(ValueError, match="sequence: X has no column 'trial'"):
        GPLVM(**QUICK, sequence="trial").fit(samples.drop(columns="hour")).transform(genes)


def test_absent_columns_of_new_rows_are_missing_and_further_ones_are_left_out(samples):
    model = GPLVM(**QUICK).fit(genes := samples.filter(like="g"))
    with pytest.warns(ArdentWarning, match="g3"):
        assert model.transform(samples.drop(columns="g3")).equals(model.transform(genes.assign(g3=np.nan)))


def test_dates_count_in_seconds(samples):
    samples = samples[:30].drop(columns="trial")
    ardent("fit", data=save(samples.assign(hour=3600 * samples.hour)), time="t.csv:hour", out="run", **QUICK)
    spans = pd.to_timedelta(samples.hour, unit="h")
    for times in (spans, pd.Timestamp("2026-03-28", tz="Europe/Berlin") + spans, pd.Timestamp("2026-03-28") + spans):
        assert_same(GPLVM(**QUICK, time="hour").fit(samples.assign(hour=times)))
    assert_same(GPLVM(**QUICK).fit(samples.filter(like="g"), time=pd.DatetimeIndex(times)))
    days = GPLVM(**QUICK, time="hour").fit(samples.assign(hour=pd.date_range("1970-01-02", periods=30).date))
    assert list(days.arrays_["time/time"]) == list(86400.0 * np.arange(1, 31))


def test_views_are_matched_by_their_index(rng):
    first, second = (pd.DataFrame(view).add_prefix(name) for view, name in zip(two_views(rng, 60), "ab"))
    first = first.rename(index="r{}".format)[:55]
    second = second.rename(index="r{}".format)[10:].sample(frac=1, random_state=0)
    ardent("fit", data=save(first), view=f"b={save(second, 'b.csv')}", out="run", **QUICK)
    model = GPLVM(**QUICK, view=dict(b=second)).fit(first)
    assert_same(model)
    assert list(model.embedding_.index[:55]) == list(first.index) and set(model.embedding_.index[55:]) == {
        f"r{n}" for n in range(55, 60)}
    assert model.transform(first, view=dict(b=second)).index.equals(first.index)
    assert_same(GPLVM(**QUICK, view="b=b.csv").fit("t.csv"))
    guess = model.reconstruct(None, view=dict(b=second))
    assert guess.index.equals(second.index) and guess.columns.equals(first.columns)


def test_a_shuffled_view_with_pandas_own_numbers_is_put_back(rng):
    first, second = map(pd.DataFrame, two_views(rng, 60))
    straight, shuffled = (GPLVM(**QUICK).fit(first, view=dict(b=view)) for view in (second, second[::-1]))
    pd.testing.assert_frame_equal(straight.embedding_, shuffled.embedding_)
    with pytest.raises(ValueError, match="only counts them"):
        GPLVM(**QUICK).fit(first[::2], view=dict(b=second[::2].reset_index(drop=True)))
    shifted, named = (GPLVM(**QUICK).fit(first[:-1].rename(name), view=dict(b=second[1:].rename(name)))
                      for name in (int, "r{}".format))
    assert shifted.objective_ == named.objective_ and list(shifted.embedding_.index) == list(range(60))


def test_views_as_columns_or_in_obsm(rng):
    first, second = (pd.DataFrame(view, [f"r{n}" for n in range(60)]).add_prefix(name)
                     for view, name in zip(two_views(rng, 60), "ab"))
    both, names = first.join(second), list(second.columns)
    ardent("fit", data=save(both), view="b=t.csv:" + ",".join(names), out="run", **QUICK)
    for X, view in [(both, names), (anndata.AnnData(both), names), (anndata.AnnData(first, obsm=dict(b=second)), "b"),
                    (anndata.AnnData(first, obs=second), names)]:
        assert_same(GPLVM(**QUICK, view=dict(b=view)).fit(X))
    model = GPLVM(**QUICK, view=dict(b=names), out="python").fit(both)
    for loaded in (load("run"), load("python")):
        pd.testing.assert_frame_equal(loaded.transform(both), model.transform(both))
    with pytest.warns(ArdentWarning, match="without the view b"):
        assert not model.transform(first).equals(model.transform(both))
    filled = model.impute(both.assign(a0=np.nan, b0=np.nan))
    assert filled.b0.equals(model.reconstruct(both.assign(a0=np.nan, b0=np.nan), of="b").b0) and filled.a0.notna().all()


def test_a_loaded_model_knows_how_its_tables_were_given(samples, rng):
    cells = anndata.AnnData(samples.filter(like="g"), obsm={"X:p": rng.normal(size=(90, 3)), "h": samples[["hour"]]})
    model = GPLVM(**QUICK, view=dict(p="X:p"), prior_mean="h", covariates=samples.batch, out="run").fit(cells)
    loaded = load("run")
    assert (loaded.view, loaded.prior_mean, loaded.covariates) == (dict(p="X:p"), "h", "(given as values)")
    pd.testing.assert_frame_equal(*(one.transform(cells, covariates=samples.batch) for one in (model, loaded)))
    with pytest.raises(ValueError, match="had covariates as values, which are not kept"):
        loaded.fit(cells)


def test_an_index_of_integers_comes_back_from_a_folder(rng):
    frame = pd.DataFrame(manifold(rng, 30, 4, 1), 3 * np.arange(30)[::-1])
    GPLVM(**QUICK, out="run").fit(frame)
    assert load("run").embedding_.index.equals(frame.index)


def test_where_and_drop_keep_the_callers_own_index(samples):
    samples = samples.set_axis(pd.date_range("2026", periods=90))
    ardent("fit", data=save(samples.set_axis(range(90))), where=["trial=x,z", "hour!=3"], drop="g0,g1", out="run",
           **QUICK)
    model = GPLVM(**QUICK, where=[dict(trial=["x", "z"]), "hour!=3"], drop=["g0", "g1"])
    placed = model.fit_transform(samples)
    assert_same(model)
    assert list(model.embedding_.index) == list(samples.index[(samples.trial != "y") & (samples.hour != 3)])
    assert placed.index.equals(samples.index) and list(model.feature_names_in_) == [f"g{d}" for d in range(2, 8)]


def test_an_array_of_trials(rng):
    trials = manifold(rng, 60, 5, 1).reshape(4, 15, 5).transpose(2, 0, 1)
    trials[1, 2, 3] = np.nan
    ardent("fit", data=save_table("y", trials), axes="unit,trial,time", out="run", **QUICK)
    model = GPLVM(**QUICK, axes="unit,trial,time").fit(trials)
    assert_same(model)
    assert model.impute(trials)[1, 2, 3] == model.reconstruct(trials)[2 * 15 + 3, 1]


@settings(max_examples=8, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(names=st.lists(st.text("a1 ,/.:=-$<é\"'\n", min_size=1, max_size=4).filter(str.strip), min_size=6, max_size=6,
                      unique_by=str.strip), order=st.permutations(range(6)))
def test_any_names_in_any_order_come_back(names, order):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(manifold(rng, 30, 5, 1), [f"{names[n % 6]}{n}" for n in range(30)], names[:5])
    frame[names[5]] = rng.choice(["u", "v"], 30)
    model = GPLVM(**QUICK).fit(frame)
    cells = model.reconstruct(frame.iloc[:, list(order)])
    assert cells.index.equals(frame.index) and list(cells.columns) == list(model.explained_.index) == names[:5]
    assert (cells.to_numpy() == model.reconstruct(frame[names[:5]].to_numpy())).all()


def test_a_target_by_name_and_by_position(samples):
    table = samples[["hour", "g0", "g1"]]
    ardent("fit", model="sparse-gp", data=f"{save(table)}:g0", inputs="t.csv", inducing=6, out="run")
    shuffled = table.g0.set_axis(np.arange(90)[::-1])
    for X, y in [(table, "g0"), ("t.csv", "g0"), (table[["hour", "g1"]].reset_index(drop=True), shuffled)]:
        model = SparseGP(inducing=6).fit(X, y)
        assert_same(model)
        assert model.predict(table).shape == (90,)
    X, weights = table[["hour", "g1"]], np.arange(90)
    assert model.log_density(X, table.g0[::-1]).equals(model.log_density(X, table.g0))
    assert model.score(X, table.g0[::-1], weights) == model.score(X, table.g0, weights)
    with pytest.warns(ArdentWarning, match="hold no numbers, and are not fitted: trial$"):
        SparseGP(inducing=6, covariates="batch").fit(samples, "g0")


@pytest.mark.parametrize("change, options, cause", [
    (lambda t: t.assign(g1=["n/a", *t.g1[1:]]), {}, "'g1' holds 'n/a' among numbers"),
    (lambda t: t.assign(g1=["Undetermined"] * 70 + [*t.g1[70:]]), {}, "'g1' holds 'Undetermined' among numbers"),
    (lambda t: t.assign(g1=t.g1.astype(str).str.replace(".", ",")), {}, "'g1' holds numbers as text"),
    (lambda t: t.astype(dict(g1=str)), {}, "'g1' holds numbers as text"),
    (lambda t: t.assign(g1=[np.inf, *t.g1[1:]]), {}, "^X, row 1, column 'g1': inf"),
    (lambda t: t.assign(g1=1j), {}, "Complex"),
    (lambda t: t[["batch"]], {}, "no columns of numbers"),
    (lambda t: t[:0], {}, "X is empty"),
    (lambda t: None, {}, "X is None"),
    (lambda t: "absent.csv", {}, "absent.csv"),
    (lambda t: t, dict(covariates="bach"), "X has no column 'bach'.*did you mean 'batch'"),
    (lambda t: t, dict(covariates=np.ones(7)), "^X.* is 90 x .* but covariates is 7 x 1"),
    (lambda t: t, dict(time=2.5), "time takes the names of columns, or a value for each row"),
    (lambda t: t, dict(view=np.ones((90, 2))), "view takes a table for each name"),
    (lambda t: t, dict(view={"a/b": np.ones((90, 2))}), "a view's name"),
    (lambda t: t, dict(view={"v": ["batch"]}), "view v has no columns of numbers"),
    (lambda t: t, dict(transpose=True), "transpose is for files"),
    (lambda t: t, dict(latent_dims=0), "`latent_dims` takes a whole number from 1"),
    (lambda t: t, dict(latent_dims=[1, 2]), "one size here.*\n.*sweep"),
    (lambda t: t, dict(preprocess="sqrt", ranks=3), "negative"),
    (lambda t: t, dict(ranks=0), "ranks takes a whole number"),
], ids=lambda part: part if isinstance(part, str) else "")
def test_bad_input_names_its_cause(samples, change, options, cause):
    with pytest.raises(ValueError, match=cause):
        GPLVM(**{**QUICK, **options}).fit(change(samples))


def test_a_sparse_matrix_is_never_dense_in_python_or_in_the_command():
    script = """if True:
        import re, resource, scipy.sparse, ardent
        X = scipy.sparse.random_array((10_000, 8000), density=1e-3, format="csr", rng=0)
        model = ardent.GPLVM(latent_dims=1, inducing=3, max_evals=2, preprocess="log1p")
        assert len(model.fit(X).embedding_) == len(model.fit(X[:20]).transform(X)) == 10_000
        own = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]  # getrusage would count pytest's
        print(max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))"""
    peak = int(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout)
    assert 1024 * peak < 8 * 10_000 * 8000 / 2
