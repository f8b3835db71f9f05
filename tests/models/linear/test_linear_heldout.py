"""Held-out R^2, the cause of a poor fit, and the predictive intervals."""

import numpy as np
import pytest

from support.cases import blurred, bulb, network, recording
from support.pages import bars, figure, report
from support.program import ardent, load, save_table
from test_linear_input_noise import fit, found


def ridge(Y, X, new):
    """With the penalty of the least generalised cross-validation error, by the hat matrix."""
    centre, level, n = X.mean(axis=0), Y.mean(axis=0), len(X)
    X, Y = X - centre, Y - level
    fits = []
    for penalty in np.geomspace(1e-3, 1e6, 80):
        solver = np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T)
        freedom = n - 1 - np.trace(X @ solver)
        if freedom > n / 10:
            fits.append((((Y - X @ solver @ Y) ** 2).sum() / freedom**2, penalty, solver @ Y))
    return level + (new - centre) @ min(fits)[2]


def own_gains(Y, X, new):
    return np.column_stack([np.polyval(np.polyfit(x, y, 1), z) for x, y, z in zip(X.T, Y.T, new.T)])


@pytest.mark.parametrize("n, m, ranks", [(100, 8, 1), (40, 50, 3)])
def test_the_rivals_scores_are_those_of_five_folds(rng, n, m, ranks):
    Y, X, _ = recording(rng, n, m, 0)
    X = blurred(rng, X, 0.4)
    fit(Y, X, ranks=ranks)
    folds = [np.arange(n) * 20 // n % 5 == fold for fold in range(5)]
    total = sum(((Y[held] - Y[~held].mean(axis=0)) ** 2).sum() for held in folds)
    for name, predict, tolerance in (("ridge", ridge, 0.01), ("diagonal", own_gains, 1e-9)):
        left = sum(((Y[held] - predict(Y[~held], X[~held], X[held])) ** 2).sum() for held in folds)
        assert found(f"heldout/{name}") == pytest.approx(1 - left / total, abs=tolerance)


@pytest.mark.parametrize("n, m, blur", [(48, 16, 0), (48, 16, 0.3), (48, 100, 0.2)])
def test_new_rows_are_predicted_as_well_as_was_said_and_lie_in_their_intervals(rng, n, m, blur):
    errors, covered = [], []
    for _ in range(3):
        Y, X, _ = recording(rng, n + 500, m, 1)
        X = blurred(rng, X, blur)
        fit(Y[:n], X[:n])
        ardent("predict", "run", inputs=save_table("new", X[n:]), out="run/new.h5")
        squares = (Y[n:] - load("run/new.h5", "mean")) ** 2
        errors.append(squares.sum() / ((Y[n:] - Y[:n].mean(axis=0)) ** 2).sum() / (1 - found("heldout/network")))
        covered.append(np.mean(squares < 1.96**2 * load("run/new.h5", "var")))
    assert 0.7 < np.mean(errors) < 1.2 and 0.9 < min(covered) and np.mean(covered) < 0.98


def one_way(rng):
    X = rng.normal(size=(300, 8))
    return X + X @ np.triu(rng.normal(size=(8, 8)), 1) + 0.3 * rng.normal(size=X.shape), X


def correlated_and_unconnected(rng):
    X = rng.normal(size=(60, 1)) + rng.normal(size=(60, 16))
    return X + rng.normal(size=X.shape), X


def unpaired(rng):
    shared = rng.normal(size=(400, 5))
    return [shared @ rng.normal(size=(5, 16)) + rng.normal(size=(400, 16)) for _ in range(2)]


CAUSES = {"sound": (lambda rng: recording(rng, 300, 16, 0)[:2], "data"),
          "a bulb": (lambda rng: bulb(rng, 300, 16, 0), "data"),
          "few rows": (lambda rng: recording(rng, 12, 16, 0)[:2], "data"),
          "pure noise": (lambda rng: rng.normal(size=(2, 60, 8)), "data"),
          "many factors": (lambda rng: network(rng, 400, 8, 0, 6)[:2], "data"),
          "no connections": (correlated_and_unconnected, "data"),
          "a hidden unit": (lambda rng: recording(rng, 300, 16, 1)[:2], "missing"),
          "one-way connections": (one_way, "form"),
          "unpaired columns": (unpaired, "form"),
          "swapped": (lambda rng: recording(rng, 300, 16, 0)[1::-1], "swapped"),
          "a swapped bulb": (lambda rng: bulb(rng, 300, 16, 0)[::-1], "swapped"),
          "swapped, few rows": (lambda rng: recording(rng, 48, 16, 0)[1::-1], "swapped"),
          "swapped, many units": (lambda rng: recording(rng, 40, 100, 0)[1::-1], "swapped")}


@pytest.mark.parametrize("case", CAUSES)
def test_the_cause_is_named(rng, case):
    tables, cause = CAUSES[case]
    said = fit(*tables(rng), hidden=10, factors=12, ranks=2)
    assert found("cause") == cause
    assert ("swapped" in said) == (cause == "swapped") and said.count("warning") == (cause == "swapped")
    assert ("The data call for" in said) == (cause == "missing")


@pytest.mark.plain
def test_a_long_table_is_scored_on_a_sample(rng):
    Y, X, truth = network(rng, 30_011, 4, 0, 2)
    assert "a sample of 20000 rows" in fit(Y, X, ranks=3)
    assert found("heldout/network") == pytest.approx(1 - truth["noise_var"] / Y.var(axis=0).mean(), abs=0.002)


def test_the_report_draws_the_three_scores_and_the_noise_in_the_activity(rng):
    Y, X, _ = recording(rng, 100, 8, 0)
    fit(Y, blurred(rng, X, 0.3))
    body = report()
    drawn = [list(bars(figure(body, name).find("svg")).values()) for name in ("rivals", "input-noises")]
    assert drawn[0] == pytest.approx([found(f"heldout/{name}") for name in ("network", "ridge", "diagonal")], abs=0.01)
    assert drawn[1] == pytest.approx(np.sqrt(found("params/input_noise")), abs=0.01)
