"""A sweep says that units are missing where they are, and nowhere else."""

import re

import numpy as np
import pytest

from support.cases import network
from support.program import ardent, load, save_table

NUISANCES = {
    "unequal noise": lambda rng, n, m: 0.5 * np.exp(rng.normal(size=m)) * rng.normal(size=(n, m)),
    "one noisy unit": lambda rng, n, m: 3 * np.outer(rng.normal(size=n), np.arange(m) == 3),
    "offset": lambda rng, n, m: 2 * rng.normal(size=m),
}
SHAPES = [pytest.param(200, 12, "off", id="many rows"),
          pytest.param(200, 12, "on", id="many rows, ARD", marks=pytest.mark.plain),
          pytest.param(48, 60, "on", id="few rows, ARD", marks=pytest.mark.plain)]


def verdict(Y, X, **options):
    said = ardent("sweep", **{**dict(model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden="0-2",
                                     factors=4, folds=3, out="sweep"), **options})
    [sentence] = re.findall(r"^(?:No evidence of missing|Units appear).*", said, re.M)
    return sentence


@pytest.mark.parametrize("n, m, ard", SHAPES)
def test_missing_units_are_found(rng, n, m, ard):
    sentence = verdict(*network(rng, n, m, 2, 4)[:2], ard=ard)
    assert sentence.startswith("Units appear to be missing: 2 hidden units")
    rivals = load("sweep/ranking.h5", "rivals")
    figures = np.array(re.findall(r"by (\S+) nats a row \(standard error (\S+)\)", sentence), float)
    np.testing.assert_allclose(figures, np.column_stack([rivals["gain"], rivals["gain_se"]]), rtol=0.05)


@pytest.mark.parametrize("n, m, ard", SHAPES)
def test_a_whole_network_lacks_nothing(rng, n, m, ard):
    assert verdict(*network(rng, n, m, 0, 4)[:2], ard=ard).startswith("No evidence")


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("n, m, ard", SHAPES)
def test_what_hidden_units_can_mimic_does_not_pass_for_them(rng, n, m, ard, nuisance):
    """With enough rows they use the spare factor to beat the plain network, and the second rival decides."""
    Y, X, _ = network(rng, n, m, 0, 3)
    sentence = verdict(Y + NUISANCES[nuisance](rng, n, m), X, ard=ard)
    assert sentence.startswith("No evidence") and (n < m or "can account for that" in sentence)


@pytest.mark.plain
def test_spare_factors_do_not_ruin_the_rival(rng):
    Y, X, _ = network(rng, 48, 60, 0, 3)
    assert verdict(Y + NUISANCES["unequal noise"](rng, 48, 60), X, factors=8, ard="off").startswith("No evidence")
    plain, with_offset = load("sweep/ranking.h5", "rivals/heldout")
    assert with_offset > plain


def test_a_negligible_gain_is_not_put_down_to_chance(rng):
    """A baseline of 0.02 noise deviations, found in so many rows that its gain is clear but worthless."""
    X = rng.normal(size=(150_000, 2))
    sentence = verdict(X + 0.02 + rng.normal(size=X.shape), X, hidden=1, factors=1, ard="off")
    rivals = load("sweep/ranking.h5", "rivals")
    assert 2 * rivals["gain_se"][0] < rivals["gain"][0] < 1e-3
    assert sentence.startswith("No evidence") and sentence.endswith("too little to matter.")
