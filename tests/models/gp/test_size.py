"""The size that a fit finds with no options, and the search behind it."""

import numpy as np
import pytest
from scipy import spatial

from support.cases import hide
from support.fits import assert_same_fit
from support.noise import clean, flagged, size, spoil, unequal
from support.program import ardent, load, params_of, save_table


def fit(Y, out="run", **options):
    return ardent("fit", data=save_table("y", Y), out=out, plain=False, **options)


def result(name, run="run"):
    return load(f"{run}/model.h5", name)


def factors(rng, N, D, Q, noise=0.5):
    return rng.normal(size=(N, Q)) @ rng.normal(size=(Q, D)) + noise * rng.normal(size=(N, D))


TABLES = {
    "clean": (lambda rng: clean(rng, 200), 2),
    "unequal noise": (lambda rng: unequal(rng, 200)[0], 2),
    "wrong entries": (lambda rng: spoil(rng, clean(rng, 200), 10)[0], 2),
    "mixed units": (lambda rng: clean(rng, 200) * np.geomspace(0.01, 1000, 16), 2),
    "half missing": (lambda rng: hide(rng, clean(rng, 300, 12), 0.5)[0], 2),
    "few columns with signal": (lambda rng: np.c_[clean(rng, 300, 20, 3, 0.5), rng.normal(size=(300, 300))], 3),
    "wide and skewed": (lambda rng: rng.lognormal(size=(100, 300)), 0),
    "independent": (lambda rng: np.c_[rng.normal(size=(200, 5)), rng.lognormal(size=(200, 5))], 0),
}


@pytest.mark.plain
@pytest.mark.parametrize("kind", TABLES)
def test_a_table_and_no_advice_give_the_true_size_and_no_warning(rng, kind):
    make, true = TABLES[kind]
    said = fit(make(rng))
    assert size() == true and "warning" not in said
    assert [result("settings")[name] for name in ("latent-dims", "noise-model", "robust")] == ["10", "column", "on"]


@pytest.mark.plain
def test_a_trial_that_runs_to_the_limit_of_the_arithmetic_only_loses():
    """Without its second dimension, the relaxed draft takes a signal variance so high that rounding decides."""
    rng = np.random.default_rng(2)
    fit(np.c_[clean(rng, 8000, 10, noise=0.5), rng.normal(size=(8000, 300))])
    assert size() == 2


@pytest.mark.parametrize("ranks", [1, 3])
def test_weak_structure_in_many_columns_is_not_called_noise(rng, ranks):
    """The bound gains less than half a nat a column, but the leading eigenvalue is well past chance."""
    Y = factors(rng, 120, 500, 1, noise=6)
    standard = (Y - Y.mean(0)) / Y.std(0)
    assert np.linalg.norm(standard, 2) ** 2 > 1.4 * (np.sqrt(120) + np.sqrt(500)) ** 2
    assert "No structure" not in fit(Y, ranks=ranks) and size() == 1


def test_gaps_and_outliers_together_do_not_hide_weak_structure(rng):
    fit(hide(rng, spoil(rng, factors(rng, 500, 16, 1, noise=1.5), 25, 0.02)[0], 0.5)[0], latent_dims=3, inducing=15)
    assert size() == 1


def test_strong_structure_in_a_few_columns_is_kept_among_heavy_tails(rng):
    fit(np.c_[factors(rng, 150, 4, 1, noise=0.2), rng.standard_t(2, size=(150, 60))], ranks=2)
    assert size() >= 1 and np.sort(np.argsort(result("explained"))[-3:]).max() < 4


def test_noise_that_grows_with_the_entries_is_named_and_their_logarithms_give_the_size(rng):
    logs = clean(rng, 300, 16, noise=0.2)
    assert "may be too high: the noise grows with the entries" in fit(np.exp(logs), ranks=2)
    assert "warning" not in fit(logs, out="logs") and size("logs") == 2


def test_a_dimension_that_serves_one_column_is_not_counted(rng):
    Y = np.c_[clean(rng, 200, 10), rng.normal(size=200)]
    fit(Y, noise_model="shared", robust=False, latent_dims=4, inducing=25)
    assert size() == result("embedding").shape[1] == 2 and np.sum(result("information") > 0.5) == 3


@pytest.mark.parametrize("columns, options", [(12, dict(latent_dims=2)), (3, {})])
def test_a_size_at_a_limit_is_a_least_size(rng, columns, options):
    said = fit(factors(rng, 100, columns, 3, 0.1), inducing=12, tolerance=1e-4, **options)
    assert size() > 0 and f"at least {size()}" in said and "warning" not in said


def growing(rng, gaps=0.0):
    Y = hide(rng, factors(rng, 90, 30, 11, 0.3), gaps)[0]
    return dict(data=save_table("y", Y), inducing=30, tolerance=1e-3, plain=False)


@pytest.mark.plain
@pytest.mark.parametrize("gaps, ranks", [(0, 1), (0.003, 2)])
def test_growth_and_trials_resume_to_the_same_bits(rng, gaps, ranks):
    options = dict(growing(rng, gaps), ranks=ranks)
    ardent("fit", out="whole", **options)
    assert size("whole") == 11 and result("settings/latent-dims", "whole") == "15"
    grown, last = (int(count) for count in result("trace/evaluations", "whole")[[0, -1]])
    end, seen = int(result("run/evaluations", "whole")), set()
    for stop in sorted({grown - 2, grown - 1, grown, grown + 3, last, last + 3, end - 2}):
        ardent("fit", out="run", resume=True, max_evals=stop, **options)
        dims = params_of("run")["latent_mean"].shape[1]
        assert result("settings/latent-dims") == str(dims)
        seen.add((dims, int(load("run/checkpoint.h5", "search/has_incumbent"))))
    assert seen == {(10, 0), (15, 0), (15, 1)}
    assert size() == 11 and result("objective") == result("objective", "whole")  # the trial was behind
    ardent("resume", "run", max_evals=5000, ranks=ranks)
    assert_same_fit("whole", "run")


@pytest.mark.plain
def test_the_best_of_several_starts_records_the_sizes_that_it_grew_to(rng):
    options = dict(growing(rng), restarts=2, out="run")
    ardent("fit", max_evals=20, **options)
    assert result("settings/latent-dims") == "10"
    ardent("resume", "run", max_evals=5000)
    assert size() == 11 and result("settings/latent-dims") == str(params_of("run")["latent_mean"].shape[1]) == "15"


@pytest.mark.plain
def test_inducing_points_are_added_only_where_the_user_left_them_open(rng):
    X = rng.uniform(-1, 1, (600, 2))
    F = np.sin(9 * X[:, :1]) * np.sin(9 * X[:, 1:]) + np.sin(3 * X.sum(1, keepdims=True))
    options = dict(model="sparse-gp", inputs=save_table("x", X), tolerance=1e-4)
    Y = F + 0.1 * rng.normal(size=F.shape)
    assert "warning" not in fit(Y, **options) and "--inducing" in fit(Y, "fixed", inducing=50, **options)
    assert len(params_of("run")["inducing"]) == int(result("settings/inducing")) > 50
    assert params_of("run")["noise_var"] < 0.15**2 and len(params_of("fixed")["inducing"]) == 50


@pytest.mark.plain
def test_a_curve_that_the_start_folds_is_unrolled(rng):
    x = rng.uniform(-2, 2, (600, 1))
    fit(np.sin(x * np.linspace(0.6, 1.3, 10) + np.arange(10)) + 0.1 * rng.normal(size=(600, 10)), latent_dims=3,
        inducing=20)
    assert size() == 1 and abs(np.corrcoef(result("embedding")[:, 0], x[:, 0])[0, 1]) > 0.95


SMALL = dict(latent_dims=4, inducing=25)


def test_a_robust_fit_changes_nothing_on_a_clean_table(rng):
    Y = clean(rng, 200)
    fit(Y, **SMALL)
    fit(Y, "off", robust=False, **SMALL)
    assert len(result("outliers")) == 0 and result("robust/row_weight").min() > 0.9
    assert size() == size("off") == 2 and result("noise_sd") == pytest.approx(result("noise_sd", "off"), rel=0.05)
    assert spatial.procrustes(result("embedding"), result("embedding", "off"))[2] < 0.01


@pytest.mark.parametrize("count, distance", [(4, 6), (8, 20)])
def test_a_rare_cluster_is_kept(rng, count, distance):
    Y, away = clean(rng), rng.normal(size=16)
    Y[:count] = Y[0] + distance * away / np.linalg.norm(away) + 0.1 * rng.normal(size=(count, 16))
    fit(Y, **SMALL)
    places = spatial.KDTree(result("embedding"))
    assert (places.query(places.data[:count], count)[1] < count).all()
    assert not flagged("run/model.h5", Y.shape)[:count].any() and result("robust/row_weight")[:count].min() > 0.5


@pytest.mark.parametrize("far", [8, 20])
def test_a_row_far_out_along_the_true_factors_is_kept_and_one_off_them_is_not(rng, far):
    X = rng.normal(size=(300, 2))
    X[0, 0] = far
    Y = X @ rng.normal(size=(2, 16)) + 0.2 * rng.normal(size=(300, 16))
    Y[1] = far * rng.normal(size=16)
    fit(Y, ranks=2, **SMALL)
    wrong, weight = flagged("run/model.h5", Y.shape), result("robust/row_weight")
    assert not wrong[0].any() and weight[0] > 0.5 and (wrong[1].mean() > 0.5 or weight[1] < 0.1) and size() == 2


def test_the_extremes_of_a_steep_curve_are_kept_and_a_wrong_entry_is_not(rng):
    x = rng.normal(size=(300, 1))
    Y = np.exp(x * np.linspace(0.5, 1.5, 10)) + 0.1 * rng.normal(size=(300, 10))
    middle = np.abs(x).argmin()
    Y[middle, 3] = 50
    fit(Y, **SMALL)
    assert result("outliers").tolist() == [[middle, 3]] and size() == 1


@pytest.mark.plain
@pytest.mark.parametrize("inputs, turns", [(1, 65), (2, 9)])
def test_a_sparse_gp_grows_until_it_follows_a_fast_function(rng, inputs, turns):
    X = rng.uniform(-1, 1, (600, 1)) if inputs == 1 else 0.6 * rng.normal(size=(600, 2))
    Y = np.sin(turns * X).prod(1, keepdims=True) + 0.1 * rng.normal(size=(600, 1))
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), out="run", plain=False)
    assert size() == inputs and result("explained")[0] > 0.9
