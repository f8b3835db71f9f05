"""What a fitted estimator gives, against the truth and against the command."""

import html
import shutil
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.metrics import r2_score

from ardent import GPLVM, ConvergenceWarning, LinearNetwork, SparseGP, load, sweep
from ardent.advice import with_keywords
from support import program
from support.cases import hide, manifold, network, two_views
from support.program import PROJECT, ardent, save_table

FORMATS = PROJECT / "tests/formats"


@pytest.fixture(scope="module")
def surface():
    Y = pd.DataFrame(manifold(np.random.default_rng(3), 200, 10, 2)).add_prefix("y").rename(index="r{}".format)
    return GPLVM(latent_dims=4, inducing=20).fit(Y[:160].assign(side=np.where(Y.y0[:160] > 0, "<b>$", "$_"))), Y


def test_the_embedding_and_the_way_back(surface):
    model, Y = surface
    assert model.n_components_ == 2 and model.converged_ and (model.relevance_ > 0.05).sum() == 2
    assert (model.embedding_.to_numpy() == model.arrays_["embedding"]).all()
    assert list(model.embedding_.columns) == model.arrays_.names("names/embedding")
    assert (abs(model.transform(Y[:160]) - model.embedding_) < model.embedding_std_).all(axis=None)
    placed = model.transform(Y[160:])
    back, std = model.inverse_transform(placed, return_std=True)
    assert (back - Y[160:]).std().max() < 0.08 and 0.04 < std.median(axis=None) < 0.07
    pd.testing.assert_frame_equal(model.inverse_transform(placed.iloc[:, ::-1]), back)
    assert (model.inverse_transform(placed.to_numpy()) == back.to_numpy()).all()
    with pytest.raises(ValueError, match="the embedding has 2 columns"):
        model.inverse_transform(np.zeros((3, 4)))


def test_the_slopes_are_those_of_the_way_back(surface):
    model, _ = surface
    fitted = model.inverse_transform(model.embedding_)
    for heading, places in model.embedding_.items():
        assert np.polyfit(places, fitted, 1)[0] == pytest.approx(model.slopes_[heading], abs=1e-6)


def test_rows_of_another_kind_score_lower(surface, rng):
    model, Y = surface
    own, mixed = model.score_samples(Y[160:]), model.score_samples(rng.permuted(Y[160:].to_numpy(), axis=0))
    assert own.index.equals(Y.index[160:]) and own.mean() == model.score(Y[160:]) > np.quantile(mixed, 0.9)


def test_impute_fills_the_gaps_and_touches_nothing_else(surface, rng):
    model, Y = surface
    truth = Y[160:].iloc[:, ::-1]
    gappy = pd.DataFrame(hide(rng, truth.to_numpy(), 0.15)[0], truth.index, truth.columns).astype(dict(y3="Float64"))
    gappy.insert(2, "side", ["left", None] * 20)
    before, gaps = gappy.copy(), gappy[truth.columns].isna()
    filled = model.impute(gappy)
    pd.testing.assert_frame_equal(gappy, before)
    pd.testing.assert_series_equal(filled.side, gappy.side)
    errors = (filled[truth.columns].astype(float) - truth).to_numpy()
    assert (errors[~gaps] == 0).all() and np.sqrt(np.mean(errors[gaps] ** 2)) < 0.12
    cells, expected = gappy[Y.columns].astype(float), filled[Y.columns].to_numpy(dtype=float)
    assert (model.impute(cells.to_numpy()) == expected).all()
    assert (model.impute(sparse.csc_matrix(cells.to_numpy())).toarray() == expected).all()
    assert (model.impute(anndata.AnnData(cells)).X == expected).all()


@pytest.mark.parametrize("method, inverse", [("sqrt", np.square), ("log1p", np.expm1)])
def test_impute_answers_in_the_tables_own_units(rng, method, inverse):
    counts = inverse(4 + manifold(rng, 120, 9, 1, noise=0.02))
    gappy = hide(rng, counts, 0.1)[0]
    model = GPLVM(latent_dims=1, inducing=12, preprocess=method, top_columns=7).fit(gappy)
    with pytest.warns(UserWarning, match="stay missing"):
        filled = model.impute(gappy)
    kept = model.arrays_["preparation/kept"]
    assert filled[:, kept] == pytest.approx(counts[:, kept], rel=0.15) and model.n_features_in_ == 9
    with pytest.raises(ValueError, match="cannot undo"):
        model.set_params(preprocess="log-normalize", max_evals=2).fit(gappy).impute(gappy)


def test_a_pseudotime_is_in_the_units_of_the_rough_times(samples):
    table = samples.drop(columns="trial").assign(hour=6 * np.round(samples.hour / 6))
    model = GPLVM(latent_dims=1, inducing=10, prior_mean="hour", prior_sd=2, covariates="batch").fit(table[:60])
    assert (model.pseudotime_ - samples.hour[:60]).std() < 0.6 * (table.hour - samples.hour).std()
    new = model.pseudotime(table[60:].drop(columns="hour"))
    assert new.name == "hour" and new.index.equals(table.index[60:]) and abs(new - samples.hour[60:]).median() < 1


def test_one_view_from_the_other(rng):
    first, second = two_views(rng, 150)
    model = GPLVM(latent_dims=4, inducing=20, max_evals=200).fit(first[:120], view=dict(second=second[:120]))
    assert r2_score(second[120:], model.reconstruct(first[120:], of="second"), multioutput="variance_weighted") > 0.2
    with pytest.raises(ValueError, match="no view 'third'"):
        model.reconstruct(first, of="third")


def test_regression_with_its_intervals(rng):
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["dose", "age"])
    y = np.sin(X.dose).rename("response") + 0.1 * rng.normal(size=500)
    model = SparseGP(inducing=15).fit(X[:250], y[:250])
    mean, std = model.predict(X[250:], return_std=True)
    assert 0.9 < np.mean(abs(mean - y[250:]) < 1.96 * std) < 0.99 and mean.name == "response"
    assert model.score(X[250:], y[250:]) == pytest.approx(r2_score(y[250:], mean))
    assert model.log_density(X[250:], y[250:]).to_numpy() == pytest.approx(
        -np.log(2 * np.pi * std**2) / 2 - ((y[250:] - mean) / std) ** 2 / 2)
    assert model.relevance_["dose"] > 1000 * model.relevance_["age"]
    assert [label.get_text() for label in model.plot().axes[0].get_xticklabels()] == ["dose", "age"]


@pytest.mark.parametrize("hidden, answer", [(0, "none found"), (2, "missing")])
def test_the_verdict(rng, hidden, answer):
    """Of three recordings, one may raise the test's false alarm."""
    found = []
    for Y, X, _ in (network(rng, 400, 12, hidden, 4) for _ in range(3)):
        model = LinearNetwork(hidden=4, factors=6).fit(X, Y)
        found.append((model.verdict_.answer, model.n_hidden_))
    assert found.count((answer, hidden)) >= 2
    assert model.verdict_["words"] in str(model.summary())
    assert model.score(X, Y) == pytest.approx(r2_score(Y, model.predict(X), multioutput="variance_weighted"))
    assert f"{model.n_hidden_} of 4 in use" in model.plot().axes[0].get_title()


@pytest.mark.parametrize("kept", sorted(str(path.relative_to(FORMATS)) for path in FORMATS.glob("v*/*")))
def test_the_files_of_every_release_load_whole(kept):
    shutil.copytree(FORMATS / kept, "run")
    model = load("run")
    tables = {path.stem: str(path) for path in Path("run").glob("*.csv")}
    words = {**tables, **({"view": f"second={tables['view']}"} if "view" in tables else {})}
    ardent("predict", "run", out="placed.h5", simd=model.simd, **words)
    X = np.loadtxt(tables["inputs" if "inputs" in tables else "data"], delimiter=",")
    others = {name: source for name, source in words.items() if name not in ("data", "inputs")}
    if isinstance(model, GPLVM):
        assert (model.reconstruct(X, **others) == program.load("placed.h5", "mean")).all()
        assert list(model.get_feature_names_out()) == list(program.load("placed.h5", "names/embedding"))
        assert abs(model.transform(X, **others) - model.embedding_).mean() < 0.2 * model.embedding_.std()
    else:
        assert (model.predict(X) == program.load("placed.h5", "mean")).all()
    assert model.objective_ == program.load("run/model.h5", "objective") and "Not converged" in str(model.summary())
    assert "<svg" in model.report().html and model.plot().axes
    pyplot.close("all")


def test_a_loaded_run_has_its_options_and_goes_on(rng):
    options = dict(data=save_table("y", manifold(rng, 60, 6, 1)), latent_dims=2, inducing=7, robust=True, seed=4)
    ardent("fit", max_evals=40, out="whole", **options)
    ardent("fit", max_evals=10, out="run", **options)
    model = load("run")
    assert repr(model).startswith("GPLVM(inducing=7, latent_dims=2, max_evals=10,") and model.robust is True
    assert "resum" in model.set_params(max_evals=40).fit("y.h5").log_.lower() and program.same_bits("run", "whole")


def test_a_saved_model_serves_the_command(surface):
    model, Y = surface
    model.save("kept")
    Y.to_csv("y.csv", float_format="%.17g")
    ardent("predict", "kept", data="y.csv", out="placed.h5")
    assert (model.transform(Y).to_numpy() == program.load("placed.h5", "embedding")).all()
    pd.testing.assert_frame_equal(load("kept/model.h5").embedding_, model.embedding_)
    with pytest.raises(ValueError, match="not empty"):
        model.save("kept")


def test_what_is_no_model_is_refused(surface):
    surface[0].save("later")
    with h5py.File("later/model.h5", "r+") as file:
        file.attrs["format_version"] = 99
    Path("empty").mkdir()
    Path("text.h5").write_text("a,b")
    ardent("simulate", out="data.h5")
    for path, cause in [("absent", "does not exist"), ("empty", "holds no results"), ("text.h5", "damaged"),
                        ("data.h5", "not the result of a fit"), ("later", "needs a later ardent")]:
        with pytest.raises(ValueError, match=cause):
            load(path)


def test_a_sweep_ranks_as_the_command_does_and_reuses_its_fits(rng):
    Y = manifold(rng, 120, 8, 2)
    ardent("sweep", data=save_table("y", Y), latent_dims="1-3", inducing=12, folds=2, out="theirs")
    estimator = GPLVM(inducing=12, out="ours", ranks=2)
    sweep(estimator, Y, latent_dims=[1, 2], folds=2)
    ranking, best = sweep(estimator, Y, latent_dims=range(1, 4), folds=2, ranks_per_fit=1)
    assert ranking.heldout.to_numpy() == pytest.approx(pd.read_csv("theirs/sweep.csv").heldout, abs=0.01)
    assert list(ranking.latent_dims[ranking.chosen]) == [2] == [best.latent_dims] and "2 of 6 fits to run" in best.log_
    assert best.transform(Y).shape == (120, 2) and estimator.latent_dims == 5 and not hasattr(estimator, "embedding_")
    assert "<- chosen" in str(best.summary()) and "Held-out" in best.report().html
    assert (load("ours").embedding_ == best.embedding_).all()


def test_a_sweep_tries_the_usual_sizes_only_if_nothing_is_listed(rng):
    X = rng.normal(size=(100, 1))
    usual = sweep(SparseGP(inducing=30, max_evals=5), X, np.sin(X[:, 0]), folds=2)
    assert list(usual.ranking.inducing) == [10, 20, 40, 80] and usual.best.predict(X).shape == (100,)
    noises = sweep(SparseGP(max_evals=5), X, np.sin(X), folds=2, noise_model=["shared", "column"])
    assert list(noises.ranking.inducing) == [50, 50] and noises.best.predict(X).shape == (100, 1)


def test_warnings_are_the_commands_and_point_at_the_caller(rng):
    with pytest.warns(UserWarning) as heard:
        GPLVM(latent_dims=1, inducing=40, max_evals=3).fit(manifold(rng, 30, 5, 1))
    assert {warning.filename for warning in heard} == {__file__}
    assert [str(warning.message) for warning in heard if warning.category is ConvergenceWarning] == [
        "Not converged: the objective may still improve."]
    assert sum("--inducing" in str(warning.message) and "30" in str(warning.message) for warning in heard) == 1


def test_the_advice_runs_as_python(rng):
    import ardent as package
    X = manifold(rng, 200, 8, 1) + np.r_[1, 1, np.zeros(6)] * rng.normal(size=(200, 8))
    names = dict(model=GPLVM(latent_dims=4, inducing=12).fit(X), X=X, ardent=package)

    def follow(lead):
        [line] = [line for line in str(names["model"].summary()).splitlines() if line.startswith(f"Next: {lead}")]
        assert html.escape(line.partition(lead)[2], quote=False)[:12] in names["model"].report().html
        return eval(line.partition(lead)[2], names)

    assert follow("Fit again: ").noise_model == "column" and names["model"].n_components_ == 1
    assert follow("To confirm the size on held-out rows: ").best.latent_dims == 1


def test_options_in_advice_become_keywords():
    assert with_keywords("Try --latent-dims 6. Add --standardize or --noise-model column; raise --inducing now") == (
        "Try latent_dims=6. Add standardize=True or noise_model='column'; raise inducing now")


def test_a_notebook_gets_the_summary_and_the_report_with_names_as_text(rng):
    Y = pd.DataFrame(manifold(rng, 40, 4, 1), columns=["<script>a", '"b', "c&", "d"]).assign(kind=["u", "v"] * 20)
    model = GPLVM(latent_dims=2, inducing=6)
    assert "in use" not in model._repr_html_()
    shown = model.fit(Y)._repr_mimebundle_()
    assert "&lt;script&gt;a" in shown["text/html"] and "<script" not in shown["text/html"]
    assert " of 2 latent dimensions are in use" in shown["text/plain"]
    report = model.report(label="kind", figures="figures")
    assert html.unescape(report._repr_html_().split('"')[1]) == report.html and Path("figures/latents.svg").exists()
    report.save("page.html")
    assert Path("page.html").read_text() == report.html


def test_the_plot_shows_the_embedding_in_its_groups(surface):
    model, Y = surface
    figure = model.plot("side")
    figure.savefig("plot.png")
    cloud, bars = figure.axes
    assert [text.get_text() for text in cloud.get_legend().texts] == [r"\$_", r"<b>\$"]
    assert (cloud.collections[2].get_offsets() == model.embedding_[Y.y0[:160] > 0].to_numpy()).all()
    assert [bar.get_height() for bar in bars.patches][:2] == list(model.relevance_.nlargest(2))
    assert (model.plot(Y.y1[::-1]).axes[0].collections[0].get_array() == Y.y1[:160].to_numpy()).all()
    pyplot.close("all")


def test_a_table_with_no_structure_has_an_empty_embedding(rng):
    noise = rng.normal(size=(100, 5))
    model = GPLVM(latent_dims=2, inducing=6)
    with pytest.warns(UserWarning, match="no latent dimension is in use"):
        assert model.fit_transform(noise).shape == model.embedding_.shape == (100, 0)
    assert "No dimension" in model.plot().axes[0].texts[0].get_text()
