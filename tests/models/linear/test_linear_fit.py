"""What a fit of the linear model finds, says and refuses."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from support import oracle
from support.cases import network
from support.fits import assert_same_fit
from support.program import ardent, load, params_of, refusal, save_table

STOP_EVERY = 9  # evaluations: fewer than a climb needs to level off
PROPERTY = settings(max_examples=8, derandomize=True, database=None, deadline=None, phases=[Phase.generate],
                    suppress_health_check=list(HealthCheck))


def command(Y, X, **options):
    shutil.rmtree("run", ignore_errors=True)
    return dict(model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run", **options)


def fit(Y, X, **options):
    return ardent("fit", **command(Y, X, **options))


def result(name):
    return load("run/model.h5", name)


def sizes():
    return result("active_hidden").sum(), result("active_factors").sum()


def respond(rng, A, X):
    """The recorded outputs, given the inputs of all units, of which the last two are hidden."""
    Y = (X + X @ A @ A.T)[:, :-2]
    return Y + 0.3 * rng.normal(size=Y.shape), X[:, :-2]


def assert_objective_is_the_likelihood(Y, X):
    p = params_of("run")
    assert all(np.isfinite(value).all() for value in p.values())
    assert result("objective") == pytest.approx(float(oracle.linear_log_likelihood(p, Y, X)), rel=1e-6, abs=1e-4)


@pytest.mark.parametrize("n, m, hidden, factors", [(2000, 30, 3, 5), (48, 30, 3, 5), (48, 150, 2, 4), (500, 20, 8, 4),
                                                   (400, 16, 0, 4), (30, 80, 0, 3), (300, 9, 0, 0)])
def test_ard_finds_the_sizes_and_predicts_new_rows(rng, n, m, hidden, factors):
    Y, X, truth = network(rng, n + 200, m, hidden, factors)
    said = fit(Y[:n], X[:n])
    assert sizes() == (min(hidden, factors), factors) and result("run/stop_reason") == "converged"
    assert (f"at least {factors} hidden units" in said) == (hidden > factors) and "warning" not in said
    loss = oracle.linear_conditional(truth, Y[n:], X[n:]) - oracle.linear_conditional(params_of("run"), Y[n:], X[n:])
    assert loss.mean() < 0.05 + 1.5 * (m + hidden) * factors / n
    assert_objective_is_the_likelihood(Y[:n], X[:n])


@pytest.mark.parametrize("seed", range(4))
def test_a_factor_for_every_unit_does_not_fit_the_noise(seed):
    Y, X, _ = network(np.random.default_rng(seed), 22, 10, 0, 3)
    fit(Y, X)
    assert sizes()[0] == 0 and 2 <= sizes()[1] <= 3


@pytest.mark.plain
@pytest.mark.parametrize("seed", range(3))
def test_correlated_inputs_add_no_factors(seed):
    rng = np.random.default_rng([seed, 48, 200])
    A, mean, X = rng.normal(size=(202, 4)) / 2, rng.normal(size=202) / 2, rng.normal(size=(348, 202))
    X[:, :200] += 2 * rng.normal(size=(348, 3)) @ rng.normal(size=(3, 200))
    Y, X = respond(rng, A, X + mean)
    fit(Y[:48], X[:48])
    assert sizes() == (2, 4)


@pytest.mark.plain
def test_inputs_far_from_zero_add_no_hidden_unit(rng):
    A = np.vstack([rng.normal(size=(30, 5)) / np.sqrt(5), np.zeros((2, 5))])
    fit(*respond(rng, A, 20 + 5 * rng.normal(size=32) + rng.normal(size=(48, 32))))
    assert sizes() == (0, 5)


@pytest.mark.parametrize("n, hidden", [(300, 2), (300, 0), (24, 2)])
def test_without_ard_no_parameter_can_be_improved(rng, n, hidden):
    Y, X, truth = network(rng, n, 12, hidden, 3)
    fit(Y, X, hidden=hidden, factors=3, ard="off", tolerance=1e-12)
    p = params_of("run")
    best = oracle.linear_log_likelihood(p, Y, X)
    assert sizes() == (hidden, 3) and "row_precision" not in p and best > oracle.linear_log_likelihood(truth, Y, X)
    for name, value in p.items():
        move = 1e-4 * rng.normal(size=np.shape(value))
        for moved in (value + move, value - move):
            assert oracle.linear_log_likelihood({**p, name: moved}, Y, X) <= best, name


def test_the_precisions_are_the_fixed_point_and_dropped_entries_keep_their_place(rng):
    fit(*network(rng, 300, 12, 2, 4)[:2], hidden=5, factors=7)
    p = params_of("run")
    assert list(result("active_hidden")) == [1, 1, 0, 0, 0] and list(result("active_factors")) == [1] * 4 + [0] * 3
    assert p["A"].shape == (17, 7) and not p["A"][14:].any() and not p["A"][:, 4:].any()
    weighed = (p["row_precision"][:, None] * p["A"] ** 2 * p["column_precision"])[:14, :4]
    np.testing.assert_allclose(weighed.sum(axis=0), 14, rtol=1e-4)
    np.testing.assert_allclose(weighed.sum(axis=1), 4, rtol=1e-4)


def test_units_change_only_the_units(rng):
    Y, X, _ = network(rng, 150, 10, 2, 3)
    fit(Y, X)
    plain = oracle.linear_conditional(params_of("run"), Y, X)
    for output, input_ in [(1e-6, 1e-6), (1e6, 1e6), (1e6, 1e-6), (1e-6, 1), (1e80, 1e90)]:
        fit(output * Y, input_ * X)
        assert sizes() == (2, 3)
        scaled = oracle.linear_conditional(params_of("run"), output * Y, input_ * X)
        assert np.abs(scaled + 10 * np.log(output) - plain).max() < 0.02
    assert "rescale" in refusal("fit", **command(1e90 * Y, 1e-90 * X))


@pytest.mark.parametrize("n, m", [(3, 6), (200, 8)], ids=["more ranks than rows", "reduced"])
def test_the_rank_count_changes_only_rounding(rng, n, m):
    Y, X, _ = network(rng, n, m, 1, 2)
    found = []
    for ranks in (1, 4):
        fit(Y, X, hidden=2, factors=3, ranks=ranks)
        found.append([result("trace/objective")[0], result("objective"), *sizes()])
    assert found[1][0] == pytest.approx(found[0][0], rel=1e-8) and found[1] == pytest.approx(found[0], abs=0.1)


@pytest.mark.plain
@pytest.mark.parametrize("n, m, model", [(90, 7, "linear"), (14, 20, "linear"), (90, 7, "linear-offset")])
def test_stopping_in_every_phase_changes_no_bit(rng, n, m, model):
    options = dict(command(*network(rng, n, m, 1, 2)[:2], hidden=3, factors=4), model=model)
    ardent("fit", **options)
    for stop in range(1, result("run/evaluations") + STOP_EVERY, STOP_EVERY):
        ardent("fit", **dict(options, out="parts"), resume=True, max_evals=stop)
    assert_same_fit("run", "parts")


@pytest.mark.plain
def test_many_units_need_no_square_matrix(rng):
    """One of 100,000 x 100,000 would take 75 GiB."""
    Y, X, _ = network(rng, 6, 100_000, 1, 1)
    fit(Y, X, hidden=1, factors=1, ard="off", max_evals=5, history=2)
    ardent("predict", "run", data="y.h5", inputs="x.h5", out="new.h5")
    assert np.var(Y - load("new.h5", "mean")) < np.var(Y) and np.isfinite(load("new.h5", "log_density")).all()


def test_the_figures_of_the_summary(rng):
    Y, X, _ = network(rng, 300, 12, 2, 4)
    Y, X = 5 * Y, X / 2
    said, p = fit(Y, X), params_of("run")
    A1, A0 = p["A"][:12], p["A"][12:]
    left = ((Y - p["diagonal"] * X - X @ A1 @ A1.T - A1 @ A0.T @ p["hidden_mean"]) ** 2).mean(axis=0)
    hidden = p["input_var"] * ((A1 @ A0.T) ** 2).sum()
    share = hidden / (hidden + 12 * p["noise_var"])
    wanted = {"hidden units in use": 2, "factors in use": 4, "own gain (sigma^2)": p["diagonal"],
              "noise in the drive": round(100 * np.sqrt(p["noise_var"] / Y.var(axis=0).mean()), 1),
              "Hidden units explain": 100 * share, "R^2 on fitted rows": 1 - left.sum() / Y.var(axis=0).sum(),
              "R^2 on held-out rows": result("heldout/network")}
    for label, value in wanted.items():
        assert float(re.search(re.escape(label) + r" +([\d.]+)", said)[1]) == pytest.approx(value, rel=1e-3), label
    assert result("hidden_share") == pytest.approx(share)
    np.testing.assert_allclose(result("explained"), 1 - left / Y.var(axis=0))


@pytest.mark.parametrize("rows, options, words", [
    (300, dict(hidden=2), "raise --hidden"),
    (300, dict(factors=3), "raise --factors"),
    (7, {}, "half the number of rows"),
    (300, dict(ard="off", factors=40), "Only 16 factors"),
    (300, dict(ard="off", factors=5), "Only 5 hidden units"),
    (20, dict(ard="off", hidden=3, factors=5), "one factor too many"),
    (300, dict(hidden=0), "raise --hidden")])
def test_limits_are_named(rng, rows, options, words):
    Y, X, _ = network(rng, rows, 16, 3 * (rows > 7), 5)
    assert words in fit(Y, X, **options)


def test_one_way_connections_are_flagged(rng):
    X = rng.normal(size=(300, 10))
    said = fit(X + X @ np.triu(rng.normal(size=(10, 10)), 1) + 0.1 * rng.normal(size=X.shape), X)
    assert result("cause") == "form" and "form is at fault" in said


def with_column(table, column):
    return np.column_stack([np.broadcast_to(column, len(table)), table[:, 1:]])


DEGENERATE = {
    "zero output": (lambda Y, X: (with_column(Y, 0), X), "1 constant column"),
    "zero input": (lambda Y, X: (Y, with_column(X, 0)), "1 constant column"),
    "equal columns": (lambda Y, X: (with_column(Y, Y[:, 1]), with_column(X, X[:, 1])), "repeats another"),
    "no noise": (lambda Y, X: (X + X.sum(axis=1, keepdims=True), X), "exact linear function"),
    "equal tables": (lambda Y, X: (X, X), "only repeat"),
    "repeated rows": (lambda Y, X: (np.tile(Y[:2], (20, 1)), np.tile(X[:2], (20, 1))), "only repeat"),
}


@pytest.mark.parametrize("ard", ["on", "off"])
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_give_finite_results_and_a_warning(rng, name, ard):
    spoil, words = DEGENERATE[name]
    Y, X = spoil(*network(rng, 60, 6, 1, 2)[:2])
    assert words in fit(Y, X, ard=ard, max_evals=600)
    assert_objective_is_the_likelihood(Y, X)


@PROPERTY
@given(n=st.integers(2, 25), m=st.integers(1, 8), hidden=st.integers(0, 12), factors=st.integers(1, 12))
def test_any_sizes_can_be_asked_of_any_shape(n, m, hidden, factors):
    Y, X, _ = network(np.random.default_rng([n, m]), n, m, 1, 2)
    for ard in ("on", "off"):
        fit(Y, X, hidden=hidden, factors=factors, ard=ard, max_evals=300)
        assert params_of("run")["A"].shape == (m + hidden, factors) and sizes()[0] <= sizes()[1] <= min(m, factors)
        assert_objective_is_the_likelihood(Y, X)


def test_unusable_tables_are_refused(rng):
    Y, X, _ = network(rng, 20, 4, 1, 2)
    gappy = X.copy()
    gappy[[13, 17], [2, 0]] = np.nan
    for tables, cause, ranks in [((Y, X[:, :3]), "20 x 4 but x.h5:/Y is 20 x 3", 1),
                                 ((Y[:19], X), "19 x 4 but x.h5:/Y is 20 x 4", 1),
                                 ((Y, gappy), "x.h5:/Y: row 14, column 3", 3),
                                 ((gappy, X), "y.h5:/Y: row 14, column 3", 1),
                                 ((Y[:1], X[:1]), "only one row", 3),
                                 ((Y, np.ones_like(X)), "x.h5:/Y does not vary", 1)]:
        assert cause in refusal("fit", **command(*tables), ranks=ranks)
    assert "--inputs" in refusal("fit", model="linear", data="y.h5", out="run")


def test_names_are_never_paired_silently(rng):
    odours = [f"odour{n}" for n in range(30)]
    Y, X = (pd.DataFrame(table, odours, list("abcd")) for table in network(rng, 30, 4, 1, 2)[:2])
    options = dict(model="linear", data="y.csv", inputs="x.csv", out="run")
    Y.to_csv("y.csv")
    X[list("abdc")].to_csv("x.csv")
    assert "column names in a different order: column 3" in refusal("fit", **options)
    X.iloc[[*range(5), *range(29, 4, -1)]].to_csv("x.csv")
    assert "matched by name" in ardent("fit", ranks=3, **options | dict(out="by name"))
    X.add_prefix("in ").to_csv("x.csv")
    assert "paired by position" in ardent("fit", **options)

    ardent("predict", "run", data="y.csv", inputs="x.csv", out="straight.h5")
    Y[list("dcba")].to_csv("y.csv")
    X[list("badc")].add_prefix("in ").to_csv("x.csv")
    ardent("predict", "run", data="y.csv", inputs="x.csv", out="shuffled.h5")
    assert (load("shuffled.h5", "log_density") == load("straight.h5", "log_density")).all()
