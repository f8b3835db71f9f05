"""--preprocess and --top-columns against NumPy, in the fit and again for new rows; and predict's own figures."""

import h5py
import numpy as np
import pytest
from scipy import sparse

from support.program import ardent, load, params_of, refusal, same_bits, save_table
from support.sheets import fingerprint, names_in, quick_fit, save_h5ad, save_sheet


def counts(rng, rows, columns, rate=2):
    return rng.poisson(rate * rng.gamma(1, size=columns) * rng.gamma(4, 0.25, size=(rows, 1))).astype(float)


def totals_of(Y, training):
    shares = np.nanmean(training, 0) / np.nanmean(training, 0).sum()
    return np.nansum(Y, 1) / np.where(np.isnan(Y).any(1), ~np.isnan(Y) @ shares, 1)


def prepared(Y, method, training=None):
    training = Y if training is None else training
    if method == "log-normalize":
        totals = totals_of(Y, training)
        Y = Y * np.median(totals_of(training, training)) / np.where(totals > 0, totals, 1)[:, None]
    return {"none": np.positive, "sqrt": np.sqrt}.get(method, np.log1p)(Y)


def top(Y, count):
    return np.sort(np.argsort(-np.nanvar(Y, 0).round(12), kind="stable")[:count])


def genes(count):
    return np.array([f"g{d}" for d in range(count)])


@pytest.mark.parametrize("seed", range(6))
def test_any_counts_are_prepared_as_numpy_would_on_any_ranks_and_in_either_form(seed):
    rng = np.random.default_rng(seed)
    method = ["log-normalize", "sqrt", "log-normalize", "log1p", "log-normalize", "none"][seed]
    Y = counts(rng, 20 + seed // 2, rng.integers(30, 40), rate=0.3)
    Y[:, 5:9] = np.c_[[rng.permutation(Y[:, Y.var(0).argmax()]) for _ in range(4)]].T  # ties
    Y[3] = 0
    if seed == 2:
        Y[rng.random(Y.shape) < 0.1] = np.nan
    K, names = rng.integers(2, 5), genes(Y.shape[1])
    options = dict(preprocess=method, top_columns=K)
    said = quick_fit(data=save_sheet("y.csv", dict(zip(names, Y.T))), **options)
    quick_fit("many", data=save_h5ad("y.h5ad", sparse.csr_matrix(Y), names), ranks=2 + seed % 2, **options)
    assert fingerprint("run") == fingerprint("many")
    wanted = prepared(Y, method)
    assert names_in("run") == list(names[top(wanted, K)])
    np.testing.assert_allclose(params_of("run")["offset"], np.nanmean(wanted[:, top(wanted, K)], 0), rtol=1e-12)
    if method == "log-normalize":
        assert "a total of 0" in said
        median = np.median(totals_of(Y, Y))
        assert load("many/model.h5", "preparation/total") == (pytest.approx(median) if seed == 2 else median)


def test_new_rows_are_prepared_as_the_fit_was(rng):
    Y, new = np.split(counts(rng, 36, 14), [30])
    names = genes(14)
    names[1] = names[0]
    quick_fit(data=save_h5ad("y.h5ad", Y, names), drop="g13", preprocess="log-normalize", top_columns=5, max_evals=8)
    wanted = prepared(Y[:, :13], "log-normalize")
    kept = top(wanted, 5)
    with h5py.File("run/model.h5") as file, h5py.File("bare.h5", "w") as bare:
        assert file.attrs["format_version"] == 2
        bare.attrs.update(file.attrs)
        for group in set(file) - {"preparation", "names"}:
            file.copy(group, bare)
    ardent("eval", "run", data="y.h5ad", out="e.h5")
    assert load("e.h5", "objective") == pytest.approx(load("run/model.h5", "objective"))

    def agrees(seen, source, **options):
        said = ardent("predict", "run", data=source, out="p.h5", **options)
        ardent("predict", "bare.h5", data=save_table("new", prepared(seen, "log-normalize", Y[:, :13])[:, kept]),
               out="q.h5")
        np.testing.assert_allclose(load("p.h5", "log_density"), load("q.h5", "log_density"), rtol=1e-6)
        assert list(load("p.h5", "names/columns")) == list(names[kept])
        return said

    order = np.r_[14:1:-1, 0, 1]
    wider = sparse.csc_matrix(np.c_[new, np.full(6, 99)][:, order])
    assert "1 that the fit never saw" in agrees(new[:, :13], save_h5ad("new.h5ad", wider, np.r_[names, ["x"]][order]),
                                                ranks=3)
    absent = max(set(range(2, 13)) - set(kept))
    new[0, kept[0]] = new[:, absent] = np.nan
    fewer = save_h5ad("new.h5ad", np.delete(new, absent, 1), np.delete(names, absent))
    assert "lacks 1 column that held" in agrees(new[:, :13], fewer)
    assert "prepared twice" in ardent("predict", "run", data=save_table("done", wanted), out="p.h5")
    assert "prepared from 13" in refusal("predict", "run", data=save_table("few", Y[:, kept]), out="p.h5")
    lacking = save_h5ad("new.h5ad", np.delete(Y, kept[-1], 1), np.delete(names, kept[-1]))
    assert f"'{names[kept[-1]]}'" in ardent("predict", "run", data=lacking, out="p.h5", ranks=2)
    agrees(np.where(np.arange(13) == kept[-1], np.nan, Y[:, :13]), lacking)
    with h5py.File("run/model.h5", "r+") as file:
        file["preparation/kept"][-1] = 13
    assert "damaged" in refusal("predict", "run", data="y.h5ad", out="p.h5")


def test_a_resumed_fit_prepares_again_and_nameless_columns_keep_their_numbers(rng):
    Y = counts(rng, 25, 9)
    options = dict(data=save_table("y", Y), preprocess="sqrt", top_columns=4)
    quick_fit(**options)
    ardent("resume", "run", max_evals=9)
    quick_fit("whole", max_evals=9, **options)
    assert same_bits("run", "whole") and names_in("run") == [str(d + 1) for d in top(np.sqrt(Y), 4)]
    ardent("predict", "run", data=save_sheet("new.csv", dict(zip(genes(9), Y.T))), out="p.h5")
    assert load("p.h5", "preparation/method") == "sqrt"


@pytest.mark.parametrize("others", [{}, dict(batch=list("ab") * 20, dose=np.arange(40.0))], ids=["alone", "among"])
def test_depth_is_the_covariate_that_a_script_would_add(rng, others):
    Y, hour = counts(rng, 40, 12), save_table("hour", rng.normal(size=(40, 1)))
    Y[4, 2] = np.nan
    given = dict(covariates=save_sheet("c.csv", others)) if others else {}
    scripted = dict(covariates=save_sheet("all.csv", dict(others, log_total=np.log1p(totals_of(Y, Y)))))
    options = dict(data=save_table("y", Y), preprocess="log-normalize", top_columns=8, prior_mean=hour)
    quick_fit(depth_covariate=True, ranks=2, **given, **options)
    ardent("resume", "run", max_evals=8)
    quick_fit("script", max_evals=8, **scripted, **options)
    assert names_in("run", "covariates") == names_in("script", "covariates")
    for run, sources in (("run", given), ("script", scripted)):
        ardent("predict", run, data=options["data"], out=f"{run}.h5", **sources)
    assert load("run.h5", "mean") == pytest.approx(load("script.h5", "mean"), abs=1e-3)
    if others:
        assert "fitted with --covariates, and needs" in refusal("predict", "run", data="y.h5", out="no.h5")
    assert "adds itself" in refusal("fit", depth_covariate=True, out="no", **scripted, **options)
    assert "goes with --preprocess log-normalize" in refusal("fit", data="y.h5", depth_covariate=True, out="no")


def test_numbers_that_look_prepared_draw_a_warning(rng):
    Y = counts(rng, 30, 8)
    said = quick_fit("logged", data=save_table("logged", np.log1p(Y)), preprocess="log-normalize", top_columns=50)
    assert "keeps all 8" in said and "already logged" in load("logged/model.h5", "summary/warnings")


def test_the_tails_of_small_counts_are_not_blamed_on_wrong_cells(rng):
    Y = rng.poisson(np.exp(0.5 * rng.normal(size=(300, 1)) - np.linspace(1, 5, 30)))
    said = quick_fit(data=save_table("y", Y), preprocess="log1p", noise_model="column", max_evals=40)
    assert "--robust" not in said.replace("--robust=off", "")


def test_what_cannot_be_prepared_is_refused(rng):
    Y = counts(rng, 9, 4)
    data = save_table("y", Y)
    for name, value in dict(preprocess="sqrt", top_columns=2).items():
        assert f"linear model cannot take --{name[:3]}" in refusal("fit", model="linear", data=data, inputs=data,
                                                                   out="run", **{name: value})
    Y[:5] = 0
    assert "total of 0" in refusal("fit", data=save_table("empty", Y), preprocess="log-normalize", out="run")
    Y[8, 2] = -0.5
    assert "row 9, column 3: -0.5 is negative" in refusal("fit", data=save_table("below", Y), preprocess="log1p",
                                                          out="run", ranks=3)


@pytest.mark.parametrize("model", ["gplvm", "sparse-gp", "linear"])
def test_predict_scores_itself(rng, model):
    X = rng.normal(size=(40, 2))
    Y = X @ rng.normal(size=(2, 2)) + 0.3 * rng.normal(size=(40, 2))
    if model != "linear":
        Y[::7, 0] = np.nan
    sources = dict(data=save_table("y", Y), **{} if model == "gplvm" else dict(inputs=save_table("x", X)))
    quick_fit(model=model, max_evals=15, **sources)
    said = ardent("predict", "run", out="p.h5", ranks=2, **sources)
    miss, found = Y - load("p.h5", "mean"), load("p.h5", "accuracy")
    assert found["rmse"] == pytest.approx(np.sqrt(np.nanmean(miss**2))) and f"RMSE {found['rmse']:.4g}" in said
    assert found["r2"] == pytest.approx(1 - np.nansum(miss**2) / np.nansum((Y - np.nanmean(Y, 0))**2))
    assert found["coverage"] == np.mean((abs(miss) <= 1.959964 * np.sqrt(load("p.h5", "var")))[~np.isnan(Y)])
    assert ("reconstruction" in said) == (model == "gplvm") == found["is_reconstruction"]
