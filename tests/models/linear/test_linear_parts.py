"""--offsets and --noise-model column: what they fit, and that they add no hidden unit."""

import shutil

import numpy as np
import pytest

from support import oracle
from support.cases import network, recording
from support.fits import assert_same_fit
from support.program import ardent, load, params_of, save_table

BOTH = dict(offsets=True, noise_model="column")


def command(Y, X, **options):
    return dict(model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden=4, factors=6) | options


def fit(Y, X, **options):
    shutil.rmtree("run", ignore_errors=True)
    return ardent("fit", out="run", **command(Y, X, **options))


def sizes():
    return [load("run/model.h5", name).sum() for name in ("active_hidden", "active_factors")]


def noises(p):
    return p["noise_var"] * p.get("column_noise", 1)


@pytest.mark.parametrize("hidden", [0, 2])
@pytest.mark.parametrize("parts", [["offsets"], ["noise_model"], list(BOTH)], ids=" ".join)
def test_each_part_takes_what_would_have_been_a_hidden_unit(rng, parts, hidden):
    Y, X, truth = network(rng, 600, 20, hidden, 4)
    offset = 2 * rng.normal(size=20) * ("offsets" in parts)
    more = np.r_[4, rng.uniform(0, 1, 19)] * ("noise_model" in parts)
    Y = Y + offset + more * rng.normal(size=Y.shape)
    fit(Y, X, **{name: BOTH[name] for name in parts})
    p = params_of("run")
    assert sizes() == [hidden, 4]
    assert ["output_offset" in p, "column_noise" in p] == [name in parts for name in BOTH]
    assert load("run/model.h5", "objective") == pytest.approx(float(oracle.linear_log_likelihood(p, Y, X)), rel=1e-10)
    np.testing.assert_allclose(noises(p), 0.09 + more**2, rtol=0.3)
    if "offsets" in parts:
        A = truth["A"]
        np.testing.assert_allclose(p["output_offset"], offset + A[:20] @ A[20:].T @ truth["hidden_mean"], atol=0.7)


def test_without_ard_the_fit_is_likelier_than_the_truth(rng):
    Y, X, truth = recording(rng, 400, 12, 2)
    fit(Y, X, hidden=2, factors=4, ard="off", ranks=2, **BOTH)
    assert load("run/model.h5", "objective") > oracle.linear_log_likelihood(truth, Y, X)


def test_with_offsets_a_shift_of_either_table_changes_nothing_else(rng):
    Y, X, _ = recording(rng, 200, 10, 1)
    found = []
    for shift in (0, 300):
        fit(Y + shift * rng.normal(size=10), X + shift * rng.normal(size=10), **BOTH)
        found.append([load("run/model.h5", "objective"), *sizes(), *noises(params_of("run"))])
    assert found[1] == pytest.approx(found[0], rel=1e-3)


@pytest.mark.parametrize("n, m, ard", [(400, 10, "on"), (20, 8, "off"), (20, 60, "off")])
def test_no_noise_collapses_on_a_duplicated_unit_or_with_spare_factors(rng, n, m, ard):
    Y, X, _ = network(rng, n, m, 1, 2)
    Y[:, 5] = Y[:, 2]
    said = fit(Y, X, ard=ard, **BOTH)
    found = noises(params_of("run"))
    assert found.min() > 0.5 / n * np.exp(np.log(found).mean()) > 1e-5
    assert "only repeats another (6 repeats 3)" in said


@pytest.mark.plain
@pytest.mark.parametrize("n, m, ranks", [(90, 7, 2), (14, 20, 1)])
def test_stops_change_no_bit(rng, n, m, ranks):
    options = command(*recording(rng, n, m, 1, 2)[:2], ranks=ranks, **BOTH)
    ardent("fit", out="run", **options)
    for stop in np.linspace(5, load("run/model.h5", "run/evaluations") + 5, 5).astype(int):
        ardent("fit", out="parts", resume=True, max_evals=stop, **options)
    assert_same_fit("run", "parts")
