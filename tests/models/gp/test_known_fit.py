"""Fits that are told of batches, depths and capture times: what they find, and what they say."""

import csv

import numpy as np
import pytest

from support import noise
from support.cases import hide, manifold
from support.program import ardent, load, params_of, refusal, same_bits, save_table
from support.sheets import quick_fit, save_sheet

SIZES = dict(latent_dims=4, inducing=20)


def save_columns(path, **columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([["row", *columns],
                                    *([f"r{n}", *row] for n, row in enumerate(zip(*columns.values())))])
    return path


def batches(rng, N=240, D=14, Q=2):
    """The table, its covariates, and the parts of it that each adds."""
    batch, depth = rng.integers(3, size=N), rng.normal(size=N)
    parts = dict(depth=np.outer(depth, rng.normal(size=D) / 2), batch=rng.normal(size=(3, D))[batch])
    rest = manifold(rng, N, D, Q) if Q else 0.1 * rng.normal(size=(N, D))
    return rest + sum(parts.values()), dict(depth=depth, batch=np.array(["one", "two", "=3"])[batch]), parts


def course(rng, period, N=160, D=16):
    """Rows along a cycle with a trend, their true hours, and those to the nearest 12."""
    hour = rng.uniform(0, 48, N)
    F = np.sin(2 * np.pi * hour[:, None] / period + rng.uniform(0, 6.3, D)) + np.outer(hour / 48, rng.normal(size=D))
    return F + 0.15 * rng.normal(size=(N, D)), hour, hour // 12 * 12 + 6


def fit(Y, out="run", **options):
    return ardent("fit", data=save_table("y", Y), out=out, **{**SIZES, **options})


@pytest.mark.parametrize("gaps, options", [(0, {}), (0.15, dict(ranks=2)),
                                           (0, dict(noise_model="column", robust=True, standardize=True))], ids=str)
def test_covariates_take_no_dimension_and_their_shares_are_told(rng, gaps, options):
    Y, known, parts = batches(rng)
    said = fit(hide(rng, Y, gaps)[0], covariates=save_columns("c.csv", **known), **options)
    assert noise.size() == 2 and "The covariates explain" in said and "repeats the others" not in said
    assert list(load("run/model.h5", "names/covariates")) == ["depth", "batch==3", "batch=one", "batch=two"]
    scale = params_of("run")["scale"]
    shares = [(part / scale).var(0).sum() / (Y / scale).var(0).sum() for part in parts.values()]
    assert load("run/model.h5", "covariates/explained") == pytest.approx(shares, abs=0.02)
    slopes = parts["depth"][0] / known["depth"][0]
    assert load("run/model.h5", "covariates/effects")[:, 0] == pytest.approx(slopes, abs=0.05)


def test_units_and_ranks_do_not_change_the_path(rng):
    Y, known, _ = batches(rng, N=60)
    hour = np.round(Y[:, 0])
    for out, unit, origin, ranks in (("plain", 1, 0, 1), ("odd", 3600, 1.7e9, 3)):
        table = save_columns(f"{out}.csv", depth=origin + unit * known["depth"], batch=known["batch"],
                             hour=origin + unit * hour)
        fit(Y, out, covariates=f"{table}:depth,batch", prior_mean=f"{table}:hour", prior_sd=0.3 * unit, max_evals=12,
            ranks=ranks)
    assert load("odd/model.h5", "objective") == pytest.approx(load("plain/model.h5", "objective"), abs=1e-3)
    hours = [params_of(out)["latent_mean"][:, 0] for out in ("plain", "odd")]
    assert (hours[1] - 1.7e9) / 3600 == pytest.approx(hours[0], abs=1e-4)


def test_collinear_and_constant_covariates_are_fitted_and_named(rng):
    Y, known, parts = batches(rng)
    table = save_columns("c.csv", **known, again=1000 * known["depth"] + 5, site=known["batch"] == "one",
                         same=[7] * 240)
    said = fit(Y, covariates=table)
    assert noise.size() == 2 and "mostly repeats the others" in said and "'same' is the same in every row" in said
    share = 100 * sum(parts.values()).var(0).sum() / Y.var(0).sum()
    assert float(said.split("The covariates explain ")[1].split("%")[0]) == pytest.approx(share, abs=2)


@pytest.mark.parametrize("options", [{}, dict(noise_model="column")], ids=str)
def test_nothing_but_covariates_and_noise_is_no_structure(rng, options):
    Y, known, _ = batches(rng, Q=0)
    said = fit(Y, covariates=save_columns("c.csv", **known), **options)
    assert noise.size() == 0 and "given the covariates the data look like noise" in said


def test_numbers_that_are_codes(rng):
    Y, known, _ = batches(rng)
    table = save_columns("c.csv", depth=known["depth"], batch=np.unique(known["batch"], return_inverse=True)[1] + 1)
    assert "add --codes=batch" in fit(Y, "line", covariates=table, max_evals=3)
    assert "--codes" not in fit(Y, covariates=table, codes="batch").split("Next:")[0] and noise.size() == 2
    assert "the nearest is 'batch'" in refusal("fit", data="y.h5", covariates=table, codes="bach", out="no", ranks=2)


def test_a_small_batch_far_from_the_rest_is_not_wrong_cells(rng):
    Y, known, _ = batches(rng)
    known["batch"][:12] = "far"
    Y[:12] = Y[:12].mean(0) + 15 * rng.normal(size=14) + 0.05 * rng.normal(size=(12, 14))
    fit(Y, covariates=save_columns("c.csv", **known), robust=True)
    assert noise.flagged("run/model.h5", Y.shape)[:12].mean() < 0.02


@pytest.mark.parametrize("period, options", [(200, {}), (24, {}), (16, dict(ranks=2)),
                                             (24, dict(noise_model="column", robust=True))], ids=str)
def test_coarse_times_become_true_ones_and_take_the_cycle_with_them(rng, period, options):
    Y, hour, coarse = course(rng, period)
    coarse[::7] = np.nan
    said = fit(Y, prior_mean=save_columns("g.csv", hour=coarse), prior_sd=3.5, **options)
    found = params_of("run")["latent_mean"][:, 0]
    assert list(load("run/model.h5", "active")) == [1, 0, 0, 0]
    assert np.sqrt(np.mean((found - hour) ** 2)) < (2 if period == 200 else 1)  # the coarse times: 3.5
    moved = np.sqrt(np.nanmean((found - coarse) ** 2))
    assert f"given values by {moved:.3g} " in said and "23 rows have no value of 'hour'" in said


def test_a_prior_mean_that_says_nothing_or_is_too_sure(rng):
    Y, hour, coarse = course(rng, 24)
    said = fit(manifold(rng, 160, 10, 1), "idle", prior_mean=save_columns("g.csv", hour=coarse), prior_sd=0.5)
    assert "The data do not depend on 'hour'" in said and list(load("idle/model.h5", "active")) == [0, 1, 0, 0]
    rough = save_columns("h.csv", hour=hour + 3 * rng.normal(size=160))
    assert "times --prior-sd" in fit(Y, prior_mean=rough, prior_sd=0.7, latent_dims=1)


def test_a_resume_and_a_sweep_with_both(rng):
    Y, hour, coarse = course(rng, 48, N=90, D=8)
    batch = np.array(["a", "b"])[rng.integers(2, size=90)]
    batch[0] = "lone"
    table = save_columns("k.csv", hour=coarse, batch=batch)
    known = dict(covariates=f"{table}:batch", prior_mean=f"{table}:hour", inducing=10)
    Y = hide(rng, Y + np.outer(batch == "a", rng.normal(size=8)), 0.05)[0]
    fit(Y, "whole", max_evals=50, ranks=2, **known)
    fit(Y, max_evals=20, ranks=2, **known)
    ardent("resume", "run", max_evals=50, ranks=2)
    assert same_bits("run", "whole") and load("run/model.h5", "settings/prior-sd") == "auto"
    assert "started with --prior-mean" in refusal("fit", data="y.h5:/Y", out="run", resume=True, latent_dims=4,
                                                  inducing=10, covariates=known["covariates"])
    ardent("sweep", data="y.h5", latent_dims="1,2", folds=3, out="sweep", ranks=2, **known)
    assert params_of("sweep/best")["latent_mean"].shape == (90, 1)
    ardent("export", "sweep")
    assert open("sweep/covariates.csv").read().count("batch") == 1


@pytest.mark.parametrize("column, options, cause", [
    (["a", "b", "", "b"] * 10, {}, "'c' is missing in row 'r2'"),
    ([1.5, 2, "", 3] * 10, {}, "missing"),
    ([f"cell{n}" for n in range(40)], {}, "over 20 levels in 40 rows"),
    (range(39), {}, "same rows"),
    (range(40), dict(model="linear", inputs="y.h5"), "--covariates"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_covariates(rng, column, options, cause):
    save_table("y", rng.normal(size=(40, 3)))
    assert cause in refusal("fit", data="y.h5", covariates=save_columns("c.csv", c=column), out="run", ranks=3,
                            **options)


@pytest.mark.parametrize("options, cause", [
    (dict(prior_sd=0), "above 0"), (dict(prior_sd="1,"), "above 0"), (dict(prior_sd="1,2,3"), "has 3 numbers"),
    (dict(prior_sd=1e-9), "too small"), (dict(latent_dims=1), "as many latent dimensions"),
    (dict(prior_mean="g.csv:flat"), "no two values that differ"), (dict(prior_mean=None, prior_sd=1), "goes with"),
], ids=str)
def test_bad_priors(rng, options, cause):
    save_columns("g.csv", a=range(20), b=rng.normal(size=20), flat=[1] * 20)
    options = {name: value for name, value in {"prior_mean": "g.csv:a,b", **options}.items() if value is not None}
    assert cause in refusal("fit", data=save_table("y", rng.normal(size=(20, 3))), out="run", **options)


def test_a_sheet_in_another_order_with_a_stray_name_lacks_a_row_and_other_names_are_recorded(rng):
    names, batch = np.array([f"cell{n}" for n in range(30)]), list("ab") * 15
    data = save_sheet("y.csv", {"": names, "a": rng.normal(size=30), "b": rng.normal(size=30)})
    save_sheet("c.csv", {"": ["stray", *rng.permutation(names[1:])], "batch": batch})
    assert "missing in row 'cell0'" in refusal("fit", data=data, covariates="c.csv", out="run", ranks=3)
    save_sheet("c.csv", {"": np.char.add(names, "-1"), "batch": batch})
    quick_fit(data=data, covariates="c.csv")
    assert "paired by position" in load("run/model.h5", "summary/warnings")


def test_a_sweep_begins_at_the_columns_of_its_prior_mean(rng):
    options = dict(data=save_table("y", rng.normal(size=(20, 4))), prior_mean=save_table("g", rng.normal(size=(20, 2))),
                   folds=0, inducing=3, max_evals=2)
    assert "--latent-dims lists 1" in refusal("sweep", latent_dims="1-3", out="no", **options)
    ardent("sweep", out="run", **options)
    ardent("resume", "run", max_evals=4)
    assert list(np.genfromtxt("run/sweep.csv", delimiter=",", names=True)["latent_dims"]) == [2, 3, 4, 5, 6, 7]


def test_the_advice_of_several_starts_goes_on_from_the_whole_job(rng):
    said = ardent("fit", data=save_table("y", manifold(rng, 80, 8, 1)), latent_dims=3, inducing=10, restarts=2,
                  out="run")
    assert "--restarts 2" in said and "--out run-" in said and "start-" not in load("run/model.h5", "summary/advice")
