"""Drafts: what they must not change, and a stop in any of them."""

import os
import signal

import numpy as np
import pytest
from scipy import spatial

from support import fits, noise, oracle, pages
from support.cases import hide, manifold, smooth, wandering
from support.fits import assert_same_fit, said_so_far
from support.program import ardent, finish, load, params_of, refusal, save_table, wait_until


def stages(run="run"):
    """The rows of each draft and of the whole fit, and whether it was loose."""
    trace = load(f"{run}/model.h5", "trace")
    return list(dict.fromkeys(zip(trace["rows"], trace["is_loose"])))


def assert_objective_is_the_bound(run="run", **fit):
    """Rows that were only inferred have variances large enough for the order of the ranks or dimensions to show."""
    same = {name: fit[name] for name in ("data", "inputs", "covariates", "view", "time", "ranks") if name in fit}
    ardent("eval", f"{run}/model.h5", out="eval.h5", **same)
    assert load(f"{run}/model.h5", "objective") == pytest.approx(load("eval.h5", "objective"), rel=1e-7)


def test_a_small_fit_has_no_draft(rng):
    fit = dict(fits.gplvm_with_gaps(rng), max_evals=60)
    ardent("fit", out="on", **fit)
    ardent("fit", out="off", shortcuts="off", **fit)
    assert_same_fit("on", "off")
    assert "rows" not in load("on/model.h5", "trace")
    assert "was started with --shortcuts on" in refusal("fit", out="on", resume=True, shortcuts="off", **fit)


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_loose_draft_climbs_a_true_bound(rng, share):
    """Rows in time keep the draft's variances. Tying them changes no formula, and filling gaps can only lose."""
    Y, batch = wandering(rng, 1500, [5, 20], 0.1, columns=4)[0], rng.normal(size=(1500, 2))
    fit = dict(data=save_table("y", hide(rng, Y + batch[:, :1], share)[0]), covariates=save_table("c", batch))
    ardent("fit", time="rows", latent_dims=30, inducing=200, noise_model="column", max_evals=8, out="run", **fit)
    assert stages() == [(1500, 1)] and np.ptp(params_of("run")["latent_var"], axis=0).max() == 0
    loose, exact = load("run/model.h5", "trace/objective")[-1], load("run/model.h5", "objective")
    assert loose == pytest.approx(exact, rel=1e-8) if share == 0 else exact - share * Y.size < loose < exact


def test_rows_in_time_get_no_draft_that_saves_little(rng):
    fit = dict(data=save_table("y", wandering(rng, 2000, [5, 20], 0.1, columns=4)[0]), latent_dims=9, inducing=100,
               max_evals=1)
    ardent("fit", out="run", **fit)
    ardent("fit", out="timed", time="rows", **fit)
    assert stages() == [(2000, 1)] and "rows" not in load("timed/model.h5", "trace")


def plain(rng):
    return dict(gappy(rng), data=save_table("y", manifold(rng, 24_000, 12, 2, 0.2)))


def gappy(rng):
    return dict(data=save_table("y", hide(rng, manifold(rng, 24_000, 6, 2, 0.2), 0.05)[0]), latent_dims=3, inducing=32)


def with_every_part(rng):
    X, batch = rng.normal(size=(8000, 2)), rng.integers(3, size=(8000, 1))
    Y = noise.spoil(rng, smooth(rng, X, 8) + batch + 0.1 * rng.normal(size=(8000, 8)), 6)[0]
    second = smooth(rng, X[:, :1], 5) + 0.1 * rng.normal(size=(8000, 5))
    return dict(data=save_table("y", hide(rng, Y, 0.05)[0]), view=f"b={save_table('b', second)}", latent_dims=2,
                covariates=save_table("c", batch), codes=1, robust=True, noise_model="column", inducing=36)


def regression(rng):
    X = rng.normal(size=(50_000, 3))
    return dict(model="sparse-gp", inputs=save_table("x", X), inducing=45,
                data=save_table("y", smooth(rng, X[:, :2], 2) + 0.1 * rng.normal(size=(50_000, 2))))


@pytest.mark.parametrize("case", [regression, *(pytest.param(case, marks=pytest.mark.plain)
                                                for case in (gappy, with_every_part))])
def test_stops_on_either_side_of_each_hand_over(rng, case):
    fit = dict(case(rng), tolerance=3e-4, ranks=2)
    ardent("fit", out="whole", **fit)
    trace = load("whole/model.h5", "trace")
    assert len(stages("whole")) > 1 and load("whole/model.h5", "run/stop_reason") == "converged"
    firsts = 1 + np.flatnonzero((np.diff(trace["rows"]) != 0) | (np.diff(trace["is_loose"]) != 0))
    for stop in [7, *trace["evaluations"][np.sort(np.r_[firsts - 1, firsts])].astype(int)]:
        said = ardent("fit", out="run", resume=True, max_evals=stop, **fit)
        assert "Reached --max-evals" in said
        assert ("That was in draft" in said) == (stop < trace["evaluations"][firsts[-1]])
        assert_objective_is_the_bound(**fit)
    ardent("resume", "run", max_evals=5000, ranks=2)
    assert_same_fit("whole", "run")


def test_dimensions_that_are_off_are_left_out_and_come_back_in_the_results(rng):
    Y, wrong = noise.spoil(rng, manifold(rng, 2400, 12, 1, 0.1), 10)
    fit = dict(data=save_table("y", Y), plain=False)
    ardent("fit", out="whole", **fit)
    trace = load("whole/model.h5", "trace")
    assert stages("whole") == [(1000, 1), (2400, 1), (2400, 0)] and noise.size("whole") == 1
    assert load("whole/checkpoint.h5", "drafts/size") == 1 and params_of("whole")["latent_mean"].shape == (2400, 10)
    assert load("whole/model.h5", "objective") == pytest.approx(trace["objective"][-1], abs=1e-3)
    assert_objective_is_the_bound("whole", **fit)
    found = wrong[tuple(load("whole/model.h5", "outliers").astype(int).T)]
    assert found.sum() == wrong.sum() and found.mean() > 0.97
    for rows, is_loose in stages("whole"):
        stop = trace["evaluations"][(trace["rows"] == rows) & (trace["is_loose"] == is_loose)][-2]
        ardent("fit", out="run", resume=True, max_evals=int(stop), **fit)
        assert params_of("run")["ard"].shape == (10,)
    ardent("resume", "run", max_evals=5000)
    assert_same_fit("whole", "run")
    assert "nan" not in pages.words(pages.report()).lower().split()


@pytest.mark.plain
def test_they_are_left_out_in_time_too(rng):
    Y, clean = wandering(rng, 3000, [20], 0.3)
    fit = dict(data=save_table("y", hide(rng, Y, 0.02)[0]), time="rows", inducing=60, ranks=2, plain=False)
    ardent("fit", out="whole", **fit)
    trace = load("whole/model.h5", "trace")
    assert load("whole/checkpoint.h5", "drafts/size") < 5 and noise.size("whole") == 1
    assert load("whole/model.h5", "objective") == pytest.approx(trace["objective"][-1], abs=1e-3)
    assert_objective_is_the_bound("whole", **fit)
    ardent("predict", "whole", data=fit["data"], time="rows", out="p.h5")
    assert np.std(load("p.h5", "mean") - clean) < 0.1
    ardent("fit", out="run", max_evals=int(trace["evaluations"][-10]), **fit)
    ardent("resume", "run", max_evals=5000, ranks=2)
    assert_same_fit("whole", "run")


def with_many_gaps(rng):
    return hide(rng, manifold(rng, 2400, 12, 1, 0.1), 0.3)[0], {}


def on_a_ring(rng):
    tuning = np.exp(1.5 * np.cos(rng.uniform(0, 2 * np.pi, (2400, 1)) - np.linspace(0, 6, 12)))
    return tuning + 0.2 * rng.normal(size=tuning.shape), dict(rings=1)


@pytest.mark.plain
@pytest.mark.parametrize("case", [with_many_gaps, on_a_ring])
def test_exact_drafts_keep_their_outliers_and_resume_to_the_same_bits(rng, case):
    """Neither has a relaxed bound, so the last draft is exact and on all rows."""
    wrong = rng.random((2400, 12)) < 0.005
    Y, options = case(rng)
    fit = dict(options, data=save_table("y", Y + 10 * wrong), ranks=2, plain=False)
    ardent("fit", out="whole", **fit)
    plan, ends = (load("whole/checkpoint.h5", f"drafts/{name}") for name in ("plan", "ends"))
    assert 1000 <= plan[0, 0] < 1200 and plan[1, 0] == 2400 and not plan[:, 1].any() and noise.size("whole") == 1
    wrong &= ~np.isnan(Y)
    found = wrong[tuple(load("whole/model.h5", "outliers").astype(int).T)]
    assert found.sum() >= 0.98 * wrong.sum() and found.mean() > 0.9
    assert_objective_is_the_bound("whole", **fit)
    for stop in load("whole/model.h5", "trace/evaluations")[[ends[0] + 1, ends[1] - 2, ends[1]]]:
        ardent("fit", out="run", resume=True, max_evals=int(stop), **fit)
    ardent("resume", "run", max_evals=5000, ranks=2)
    assert_same_fit("whole", "run")


def test_a_dimension_too_weak_for_the_first_sample_is_found(rng):
    """Its variance is 0.55 of one column's noise. Among 60 columns, 1,000 rows can hardly show it."""
    direction = rng.choice([-1, 1], 60) / np.sqrt(60)
    Y = manifold(rng, 5000, 60, 1, 0.3) + 0.3 * np.sqrt(0.55) * rng.normal(size=(5000, 1)) * direction
    ardent("fit", data=save_table("y", Y), out="run", plain=False)
    assert stages()[0] == (1000, 1) and noise.size() == 2


def test_the_start_and_the_sample_do_not_depend_on_the_ranks(rng):
    fit = dict(plain(rng), max_evals=3)
    for ranks in (1, 3):
        ardent("fit", out=f"run{ranks}", ranks=ranks, **fit)
    assert stages("run1") == stages("run3") == [(4000, 1)]
    assert load("run1/model.h5", "trace/objective") == pytest.approx(load("run3/model.h5", "trace/objective"), rel=1e-6)
    assert params_of("run1")["latent_mean"] == pytest.approx(params_of("run3")["latent_mean"], abs=1e-4)
    ardent("resume", "run1", max_evals=9, ranks=2)


@pytest.mark.plain
def test_drafts_end_near_the_exact_fit_and_the_report_says_where_they_were(rng):
    fit = dict(plain(rng), ranks=2)
    said = ardent("fit", out="run", **fit)
    ardent("fit", out="off", shortcuts="off", **fit)
    assert stages() == [(4000, 1), (4000, 0), (24_000, 0)] and "were of drafts" in said
    assert noise.size() == noise.size("off") == 2
    assert load("run/model.h5", "objective") > load("off/model.h5", "objective") - 0.02 * 24_000
    assert np.sum(load("run/model.h5", "trace/rows") == 24_000) < len(load("off/model.h5", "trace/objective")) / 4
    caption = pages.words(pages.figure(pages.report(), "convergence"))
    assert "4,000 rows with a looser bound, then 4,000 rows, then" in caption
    before = load("run/model.h5", "run/evaluations")
    ardent("resume", "run", tolerance=9e-7, ranks=2)
    assert load("run/model.h5", "run/evaluations") > before + 3


@pytest.mark.plain
@pytest.mark.parametrize("distance", [2, 5])
def test_a_cluster_of_one_row_in_a_thousand_is_found(rng, distance):
    Y, rare = manifold(rng, 30_000, 16, 2, 0.1), rng.choice(30_000, 30, replace=False)
    away = rng.normal(size=16)
    Y[rare] = Y[rare[0]] + distance * away / np.linalg.norm(away) + 0.1 * rng.normal(size=(30, 16))
    ardent("fit", data=save_table("y", Y), latent_dims=4, inducing=32, out="run", ranks=2)
    ardent("predict", "run", data=save_table("new", Y[rare].mean(0) + 0.1 * rng.normal(size=(30, 16))), out="placed.h5")
    places = spatial.KDTree(load("run/model.h5", "embedding"))
    assert stages()[0] == (4000, 1) and np.isin(places.query(places.data[rare], 6)[1], rare).mean() > 0.9
    assert np.isin(places.query(load("placed.h5", "embedding"), 5)[1], rare).mean() > 0.9


@pytest.mark.plain
def test_an_input_that_the_sample_never_sees_is_found(rng):
    X = np.c_[rng.normal(size=(60_000, 2)), np.zeros(60_000)]
    X[:3, 2] = 1  # the sample has one of the first 15 rows
    Y = np.sin(X[:, :1]) + 4 * X[:, 2:] + 0.1 * rng.normal(size=(60_000, 1))
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=45, out="run")
    ardent("predict", "run", inputs=save_table("new", X[:6]), out="placed.h5")
    assert stages()[0] == (4000, 0) and load("placed.h5", "mean") == pytest.approx(Y[:6], abs=0.5)


@pytest.mark.plain
def test_a_signal_in_a_draft_leaves_every_row_placed(rng, launch):
    Y = manifold(rng, 9000, 8, 2, 0.1)
    fit = dict(data=save_table("y", Y), latent_dims=10, inducing=300)
    job = launch("fit", out="run", **fit)
    wait_until(lambda: ", draft 1 of 2, on 4000 rows)" in said_so_far(job), "a progress line")
    os.kill(job.pid, signal.SIGUSR1)
    assert "That was in draft 1 of 2" in finish(job, 75)
    assert_objective_is_the_bound(**fit)
    assert load("run/model.h5", "explained").min() > 0.7
    ardent("resume", "run", max_time=0, status=75)
    assert load("run/checkpoint.h5", "drafts/done") == 0


def test_the_objective_of_a_wide_table_is_the_oracles(rng):
    Y = hide(rng, manifold(rng, 40, 1400, 1, 0.5), 0.2)[0]
    ardent("fit", data=save_table("y", Y), latent_dims=1, inducing=40, tolerance=1e-4, out="run", ranks=2)
    assert stages() == [(40, 1), (40, 0)]
    assert load("run/model.h5", "objective") == pytest.approx(float(oracle.gplvm_bound(params_of("run"), Y)), rel=1e-9)
