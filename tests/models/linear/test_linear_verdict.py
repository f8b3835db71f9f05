"""The verdict says that units are missing where they are, and nowhere else."""

import re
import shutil

import h5py
import numpy as np
import pytest
from scipy import stats

from support.cases import network, recording, slow_noise, with_hidden_input
from support.program import ardent, load, save_table

SHAPES = [pytest.param(60, 12, id="regression"), pytest.param(40, 100, id="symmetry")]
NO_FIT = dict(hidden=0, factors=1, ard="off", max_evals=1)  # the verdict does not look at the fit


def run(Y, X, command="fit", **options):
    shutil.rmtree("run", ignore_errors=True)
    return ardent(command, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run", **options)


def verdict(Y, X, **options):
    run(Y, X, **NO_FIT | options)
    return load("run/model.h5", "verdict")


def is_seen(found):
    """With few rows, noise in the activity could often have left the same trace."""
    return found["plain_p_value"] <= 0.02 and found["answer"] != "none found"


def figures(found):
    return pytest.approx([found["p_value"], found["detectable"]], rel=0.011)


def test_two_units_give_the_p_value_of_their_partial_correlation(rng):
    """Rows of equal noise, so that none is set aside; Student's t is then exact."""
    X, noise = rng.normal(size=(400, 2)), rng.choice([-1.0, 1.0], size=(400, 2))
    design = np.column_stack([np.ones(400), X])
    noise -= design @ np.linalg.lstsq(design, noise, rcond=None)[0]
    first, second = np.linalg.qr(noise)[0].T
    for r in (0.03, 0.07, 0.1):
        Y = X @ [[1, 2], [0, -1]] + 20 * np.column_stack([first, 3 * (r * first + np.sqrt(1 - r * r) * second)])
        exact = 2 * stats.t.sf(r * np.sqrt(396 / (1 - r * r)), 396)
        assert verdict(Y, X)["plain_p_value"] == pytest.approx(exact, abs=3.5 * np.sqrt(exact * (1 - exact) / 400))


@pytest.mark.plain
@pytest.mark.parametrize("n, m", SHAPES)
def test_alarms_are_rare_and_the_detectable_share_is_found(rng, n, m):
    alarms = found = found_weaker = 0
    for _ in range(12):
        Y, X, _ = recording(rng, n, m, 0)
        whole = verdict(Y, X)
        alarms += is_seen(whole)
        found += is_seen(verdict(with_hidden_input(rng, Y, whole["detectable"]), X))
        found_weaker += is_seen(verdict(with_hidden_input(rng, Y, whole["detectable"] / 8), X))
    assert alarms <= 1 and found >= 7 and found_weaker <= 4


NUISANCES = {
    "heavy tails": lambda rng, X: rng.standard_t(3, X.shape),
    "rows of unequal noise": lambda rng, X: rng.normal(size=X.shape) * np.exp(0.4 * rng.normal(size=(len(X), 1))),
    "one noisy row": lambda rng, X: rng.normal(size=X.shape) * (1 + 4 * (np.arange(len(X)) == 7))[:, None],
    "one noisy unit": lambda rng, X: 5 * np.outer(rng.normal(size=len(X)), np.arange(X.shape[1]) == 3),
    "slow noise": lambda rng, X: slow_noise(rng, *X.shape),
    "unequal own gains": lambda rng, X: X * rng.normal(size=X.shape[1]),
    "inhibition": lambda rng, X: -X @ np.ones((X.shape[1],) * 2) / 10,
}


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("n, m", SHAPES)
def test_a_nuisance_neither_passes_for_a_unit_nor_hides_one(rng, n, m, nuisance):
    Y, X, _ = recording(rng, n, m, 0)
    Y += NUISANCES[nuisance](rng, X)
    assert not is_seen(verdict(Y, X))
    assert is_seen(verdict(with_hidden_input(rng, Y, 0.35), X))


@pytest.mark.parametrize("n, m", [*SHAPES, (200, 50), (320, 330)])
def test_it_depends_on_the_tables_alone(rng, n, m):
    Y, X, _ = recording(rng, n, m, 0)
    Y = with_hidden_input(rng, Y, verdict(Y, X)["detectable"] / 3)  # so that the p-value is not at either end
    first, order = verdict(Y, X), rng.permutation(m)
    wanted = figures(first)
    for other in (verdict(Y, X, ranks=3, seed=5, hidden=2, factors=3, offsets=True, noise_model="column"),
                  verdict(1e30 * (Y + 50 * rng.normal(size=m)), 1e-9 * (X - 7))):
        assert [other["p_value"], other["detectable"]] == wanted and other["answer"] == first["answer"]
    assert verdict(Y[:, order], X[:, order])["p_value"] == pytest.approx(first["p_value"], rel=0.011)


def test_the_regression_ignores_each_units_scale_and_any_linear_map(rng):
    Y, X, _ = recording(rng, 60, 12, 0)
    changed = (Y + X @ rng.normal(size=(12, 12))) * np.exp(rng.normal(size=12))
    assert verdict(changed, X * np.exp(rng.normal(size=12)))["p_value"] == verdict(Y, X)["p_value"]


@pytest.mark.parametrize("n, m", SHAPES)
def test_wild_cells_and_duplicated_or_dead_units_are_not_missing_ones(rng, n, m):
    Y, X, _ = recording(rng, n, m, 0)
    wild = X.copy()
    wild[5, 2] = -9999
    assert verdict(Y, wild, ranks=2)["answer"] != "missing"
    assert "leaves out the 1 row with extreme values" in load("run/model.h5", "summary/warnings")
    dead = np.zeros((n, 1))
    assert verdict(np.hstack([Y, Y[:, :2], dead]), np.hstack([X, X[:, :2], dead]))["answer"] != "missing"
    Y[:, :3], Y[:, 4] = 1, Y[:, 7]  # their inputs still drive the other units
    assert verdict(Y, X, ranks=2)["answer"] != "missing"
    assert is_seen(verdict(with_hidden_input(rng, Y, 0.35), X))


@pytest.mark.parametrize("noise, answer", [(0.003, "missing"), (0.3, "cannot tell")])
def test_with_more_units_than_rows_only_a_clean_drive_rules_out_noise_in_the_activity(rng, noise, answer):
    _, X, truth = network(rng, 40, 101, 0, 3)
    Y = (X + X @ truth["A"] @ truth["A"].T)[:, :100] + noise * rng.normal(size=(40, 100))
    found = verdict(Y, X[:, :100])
    assert found["answer"] == answer and 0.01 < found["input_noise"] < 0.3


def test_standardized_outputs_are_not_taken_for_missing_units(rng):
    Y, X, _ = recording(rng, 40, 100, 0)
    said = run(Y / Y.std(axis=0), X, **NO_FIT)
    assert "cannot tell" in said and "scaled to the same spread" in said


def test_a_sign_that_rests_on_one_row_names_it(rng):
    Y, X, _ = network(rng, 100, 20, 0, 3)
    Y[41] += 1.5 * rng.choice([-1, 1], 20)
    said = run(Y, X, ranks=2, **NO_FIT)
    assert "cannot tell whether units are missing: the only sign of them rests on row 42" in said


@pytest.mark.parametrize("n, m, noise, reason", [(8, 16, 0, "8 rows are too few"), (50, 1, 0, "two units or more"),
                                                 (20, 6, 30, "too weak")])
def test_it_says_why_it_cannot_tell(rng, n, m, noise, reason):
    Y, X, _ = network(rng, n, m, 0, 2)
    said = run(Y + noise * rng.normal(size=Y.shape), X, **NO_FIT)
    found = load("run/model.h5", "verdict")
    assert found["answer"] == "cannot tell" and found["detectable"] > 0.2 and reason in said


@pytest.mark.parametrize("hidden, opening", [(0, "No missing units were found"), (1, "Units appear to be missing")])
def test_it_comes_first_in_two_sentences_and_a_sweep_gives_the_same(rng, hidden, opening):
    Y, X, _ = recording(rng, 48, 16, hidden)
    said = run(Y, X)
    sentences, found = load("run/model.h5", "summary/verdict"), load("run/model.h5", "verdict")
    assert sentences.startswith(opening) and len(re.findall(r"\.\s", sentences)) == 2
    assert said.split("\n\n")[1] == sentences.strip()
    assert 1 <= float(re.search(r"([\d.]+)% of", sentences)[1]) / (100 * found["detectable"]) < 1.1

    said = run(Y, X, "sweep", hidden=0, factors=4, folds=2)
    swept = load("run/ranking.h5", "verdict")
    assert said.split("\n\n")[1] == sentences.strip()
    assert all(swept[name] == found[name] for name in ("answer", "p_value", "detectable"))
    assert ("Only --hidden 0 was tried" in said) == (hidden > 0)


def test_a_sweep_that_chooses_hidden_units_for_baselines_does_not_call_them_missing(rng):
    said = run(*recording(rng, 200, 12, 0, 3)[:2], "sweep", hidden="0-2", factors=5, folds=2)
    assert "No missing units were found" in said and "no count of missing units" in said
    assert "The data call for" not in said
    plain, with_parts = load("run/ranking.h5", "rivals/heldout")
    assert with_parts > plain


def test_resuming_gives_a_verdict_to_a_sweep_that_has_none(rng):
    run(*network(rng, 60, 8, 1, 2)[:2], "sweep", hidden=1, factors=2, folds=2)
    before = load("run/ranking.h5", "verdict")
    with h5py.File("run/best/model.h5", "a") as file:
        del file["verdict"], file["summary/verdict"]
    ardent("resume", "run")
    assert load("run/ranking.h5", "verdict") == before


@pytest.mark.parametrize("fault, reason", [("rows twice", "give each row once"), ("a code", "-9999")])
def test_repeated_rows_and_a_common_code_are_no_missing_units(rng, fault, reason):
    Y, X, _ = network(rng, 40, 16, 0, 3) if fault == "rows twice" else network(rng, 300, 8, 0, 3)
    if fault == "rows twice":
        Y, X = np.tile(Y, (3, 1)), np.tile(X, (3, 1))
    else:
        X[::5, 2] = -9999
    said = ardent("fit", model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden=1, factors=3,
                  max_evals=30, out="run", ranks=2)
    assert load("run/model.h5", "verdict/answer") != "missing" and reason in said
