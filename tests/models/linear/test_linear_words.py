"""The linear model's summary claims no more than its figures show."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from support.cases import network
from support.program import ardent, load, save_table

SHAPES = [pytest.param(200, 8, id="many rows"), pytest.param(40, 60, id="few rows")]


def run(Y, X, command="fit", **options):
    shutil.rmtree("run", ignore_errors=True)
    return ardent(command, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run", **options)


def claims_hidden_units(said):
    return bool(re.search(r"The data call for|at least \d+ hidden|There may be more|Hidden units explain", said))


@pytest.mark.parametrize("factors", [0, 3])
@pytest.mark.parametrize("n, m", SHAPES)
def test_a_baseline_is_not_called_a_hidden_unit(rng, n, m, factors):
    Y, X, _ = network(rng, n, m, 0, factors)
    said = run(Y + 3 * rng.normal(size=m), X)
    assert load("run/model.h5", "active_hidden").sum() == 1
    assert "stand in for baselines" in said and not claims_hidden_units(said)
    assert "--offsets" in load("run/model.h5", "verdict/advice")


@pytest.mark.parametrize("hidden, options, count", [
    (2, {}, "2 hidden units and 4"), (8, {}, "at least 4 hidden units and 4"),
    (3, dict(hidden=2), "at least 2 hidden units and 4"), (1, dict(factors=4), "1 hidden unit and at least 4")])
def test_a_count_at_a_limit_is_a_lower_bound(rng, hidden, options, count):
    Y, X, _ = network(rng, 400, 20, hidden, 4)
    said = run(Y + 3 * rng.normal(size=20), X, plain=False, **options)
    assert f" {count} factors" in said and said.count("warning") == len(options)


COPIES = {
    "itself": lambda X: X,
    "rounded": lambda X: X.round(3),
    "a multiple": lambda X: 3 * X,
    "negated": lambda X: -X,
    "shifted": lambda X: X + 5,
    "standardised": lambda X: (X - X.mean(axis=0)) / X.std(axis=0),
    "reordered": lambda X: X[:, ::-1],
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("n, m", SHAPES)
def test_a_table_regressed_on_itself_is_named_as_such(rng, n, m, copy):
    X = rng.normal(size=m) + rng.uniform(1, 3, m) * rng.normal(size=(n, m))
    said = run(COPIES[copy](X), X, max_evals=300)
    assert f"warning: y.h5:/Y has {m} columns of {m} that only repeat" in said
    assert "the drive is a copy of the activity" in said and not claims_hidden_units(said)


@pytest.mark.parametrize("source, ranks", [(2, 1), (5, 3)], ids=["its own", "another's"])
@pytest.mark.parametrize("n, m", SHAPES)
def test_one_copied_column_is_named(rng, n, m, source, ranks):
    Y, X, _ = network(rng, n, m, 0, 2)
    Y[:, 2] = 1 - 2 * X[:, source]
    pd.DataFrame(Y).add_prefix("u").to_csv("y.csv", index=False)
    pd.DataFrame(X).add_prefix("u").to_csv("x.csv", index=False)
    said = ardent("fit", model="linear", data="y.csv", inputs="x.csv", out="run", ranks=ranks, max_evals=20)
    assert re.search(rf"1 column of {m} that only repeats .*.u2. repeats .u{source}.", said)


@pytest.mark.parametrize("n", [2, 3, 4, 6])
def test_few_rows_make_no_copies_by_chance(rng, n):
    assert "only repeat" not in run(*rng.normal(size=(2, n, 3000)), max_evals=1)


def test_an_exact_map_is_named(rng):
    X = rng.normal(size=(200, 8))
    said = run(X @ rng.normal(size=(8, 8)), X)
    assert "y.h5:/Y is an exact linear function of x.h5:/Y" in said and not claims_hidden_units(said)


def test_a_noise_at_its_floor_casts_doubt_on_the_count(rng):
    _, X, truth = network(rng, 200, 9, 0, 3)
    said = run((X + X @ truth["A"] @ truth["A"].T)[:, :8], X[:, :8])
    assert "no count of missing units: the noise variance" in said and not claims_hidden_units(said)


@pytest.mark.parametrize("values", [[0.3, 0.1 + 0.2], [0.3e8, (0.1 + 0.2) * 1e8], np.float32([0.3, 0.30000004])],
                         ids=["double", "large", "single"])
@pytest.mark.parametrize("table", "yx")
def test_a_column_that_varies_by_rounding_is_constant(rng, table, values):
    tables = dict(zip("yx", network(rng, 100, 6, 0, 2)))
    tables[table][:, 3] = rng.choice(values, 100)
    assert np.ptp(tables[table][:, 3]) > 0
    assert f"{table}.h5:/Y has 1 constant column (4)" in run(tables["y"], tables["x"], max_evals=100)
    assert (load("run/model.h5", "explained")[3] == 0) == (table == "y")


def test_sizes_are_not_announced_before_the_search_ends(rng):
    said = run(*network(rng, 300, 20, 1, 2)[:2], max_evals=3)
    assert "the search for the sizes has not ended" in said and "raise --" not in said and not claims_hidden_units(said)


def test_no_structure_is_said_only_of_noise(rng):
    X, noise = rng.normal(size=(2, 200, 8))
    assert "No structure was found" in run(noise, X)
    said = run(X + noise, X)
    assert "No interactions were found" in said and "No structure" not in said


def test_a_misfit_qualifies_the_findings_in_a_sweep_too(rng):
    X = rng.normal(size=(300, 6))
    Y = X + X @ np.triu(rng.normal(size=(6, 6)), 1) + 0.1 * rng.normal(size=X.shape)
    for said in (run(Y, X), run(Y, X, "sweep", hidden="0,3", factors=6, folds=2)):
        assert "form is at fault" in said and not claims_hidden_units(said)


def test_a_hidden_unit_that_stands_in_for_noise_is_not_called_missing(rng):
    Y, X, _ = network(rng, 300, 12, 0, 3)
    Y[:, 3] += 3 * rng.normal(size=300)
    said = run(Y, X)
    assert load("run/model.h5", "active_hidden").sum() > 0 and load("run/model.h5", "verdict/answer") != "missing"
    assert "no count of missing units" in said
    assert not claims_hidden_units(said)
    said = run(Y, X, offsets=True, noise_model="column")
    assert load("run/model.h5", "active_hidden").sum() == 0 and "stand" not in said


def test_unequal_noise_qualifies_the_count_of_units_that_are_missing(rng):
    Y, X, _ = network(rng, 400, 12, 1, 3)
    Y[:, 3] += 3 * rng.normal(size=400)
    said = run(Y, X, offsets=True)
    assert "no term for unequal noise" in said and "The data call for" not in said
    assert "The data call for 1 hidden unit and" in run(Y, X, offsets=True, noise_model="column")


def test_a_fit_with_no_hidden_units_does_not_deny_the_verdict(rng):
    said = run(*network(rng, 200, 12, 2, 3)[:2], hidden=0)
    assert "Units appear to be missing" in said and "leaves that shared variation unexplained" in said
    assert "raise --hidden" in said
