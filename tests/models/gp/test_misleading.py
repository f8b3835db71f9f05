"""Tables on which a GP fit could give a confident wrong answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.cases import hide, manifold, network
from support.program import ardent, load, params_of, refusal, save_table


def save_named(name, table):
    pd.DataFrame(table, index=[f"r{n}" for n in range(len(table))]).add_prefix("c").to_csv(f"{name}.csv")
    return f"{name}.csv"


def fit(Y, X=None, out="run", **options):
    sources = {} if X is None else dict(model="sparse-gp", inputs=save_named("x", X))
    return ardent("fit", data=save_named("y", Y), out=out, **{"inducing": 15, **sources, **options})


def wild_warnings(said):
    return {line for line in said.splitlines() if "extreme value can" in line}


def result(name, run="run"):
    return load(f"{run}/model.h5", name)


def noise_likelihood(Y):
    return -Y.size / 2 * (np.log(2 * np.pi * Y.var(0).mean()) + 1)


@pytest.mark.parametrize("wild_rows", [[137], [3, 60, 137, 199]])
def test_a_code_among_the_inputs_is_named_and_switches_no_input_off(rng, wild_rows):
    X = rng.normal(size=(200, 3))
    Y = (np.sin(2 * X[:, :1]) + np.cos(2 * X[:, 1:2])) + 0.05 * rng.normal(size=(200, 1))
    X[wild_rows, 1] = -9999
    [warning] = wild_warnings(fit(Y, X, inducing=30, max_evals=300, ranks=2))
    assert f"x.csv: row 'r{wild_rows[0]}', column 'c1' is -9999" in warning
    assert list(result("active")) == [1, 1, 0] and params_of("run")["noise_var"] < 0.1 * Y.var()
    assert "-9999" in result("summary/warnings")


@pytest.mark.parametrize("columns, value, ranks", [(slice(None), 40, 1), (1, -9999, 3)])
def test_a_wild_row_does_not_turn_the_rest_into_noise(rng, columns, value, ranks):
    Y = manifold(rng, 200, 8, 2)
    Y[137, columns] = value
    said = fit(hide(rng, Y, 0.02 * (ranks == 1))[0], inducing=20, max_evals=400, ranks=ranks)
    assert "row 'r137'" in wild_warnings(said).pop() and "like noise" not in said and "--standardize" not in said
    assert result("active").sum() >= 2 and params_of("run")["noise_var"] < 0.2**2


def test_wild_cells_of_several_sizes_are_all_counted_on_any_ranks(rng):
    Y = manifold(rng, 120, 5, 2)
    Y[[5, 70, 119], 2] = 1e30, -9999, 300
    Y[70, 4] = -9999
    found = [wild_warnings(fit(Y, out=f"run{ranks}", max_evals=1, ranks=ranks)) for ranks in (1, 4)]
    tame = np.delete(Y[:, 2], [5, 70, 119])
    assert found[0] == found[1]
    assert (f"row 'r5', column 'c2' is 1e+30, but the column's other entries lie from {tame.min():.6g} to "
            f"{tame.max():.6g}. It is the worst of 4 such entries, in 3 rows.") in found[0].pop()


def test_the_linear_model_and_a_sweep_name_the_wild_row_by_its_own_name(rng):
    Y, X, _ = network(rng, 90, 5, 1, 2)
    Y[77, 3] = 9999
    said = ardent("sweep", model="linear", data=save_named("y", Y), inputs=save_named("x", X), hidden=1, factors=2,
                  folds=2, max_evals=5, out="s", ranks=2)
    assert len(wild_warnings(said)) == 1 and "row 'r77', column 'c3'" in load("s/ranking.h5", "summary/warnings")


@pytest.mark.parametrize("draw", [
    lambda rng: rng.normal(size=(15, 2000)), lambda rng: rng.standard_t(5, (500, 10)),
    lambda rng: rng.lognormal(size=(500, 10)), lambda rng: rng.poisson(rng.gamma(0.3, 0.3, (300, 1000))),
    lambda rng: np.eye(40)], ids=["wide", "heavy tails", "skewed", "sparse counts", "indicators"])
@pytest.mark.parametrize("standardize", ["on", "off"])
def test_honest_tails_are_not_called_wild(rng, draw, standardize):
    assert not wild_warnings(ardent("fit", f"--standardize={standardize}", data=save_table("y", draw(rng)), inducing=3,
                                    latent_dims=1, max_evals=1, out="run"))


@pytest.mark.parametrize("constant", [[20.0], [0.3, 0.1 + 0.2]])
def test_a_constant_input_has_no_effect(rng, constant):
    dose = np.linspace(0, 5, 40)[:, None]
    Y = np.sin(dose) + 0.05 * rng.normal(size=dose.shape)
    fit(Y, dose, out="without", max_evals=10)
    said = fit(Y, np.c_[dose, rng.choice(constant, 40)], max_evals=10)
    assert result("objective") == pytest.approx(result("objective", "without"), abs=1e-3)
    assert list(result("active")) == [1, 0] and "constant" in result("summary/table") and "1 constant column" in said
    ardent("predict", "run", inputs=save_table("new", [[1.5, constant[0]], [1.5, -1e9]]), out="p.h5")
    assert np.ptp(load("p.h5", "mean")) == np.ptp(load("p.h5", "var")) == 0
    ardent("report", "run")
    assert "e-300" not in Path("run/report.html").read_text()


def test_rounding_error_is_not_standardized_into_signal_but_small_true_differences_are(rng):
    third = np.float32(0.3)
    pairs = [(0.3, 0.1 + 0.2), (float(third), float(np.nextafter(third, np.float32(1)))), (20260102, 20260104),
             (1e9, 1e9 + 1e-3), (1e-30, 2e-30)]
    Y = np.column_stack([rng.choice(pair, 60) for pair in pairs])
    said = ardent("fit", data=save_table("y", Y), standardize=True, max_evals=2, inducing=5, out="run")
    assert "2 constant columns, best removed: 1, 2" in said
    assert np.allclose(params_of("run")["scale"], [1, 1, *Y[:, 2:].std(0)], rtol=1e-3, atol=0)
    assert "no column varies" in refusal("fit", data=save_table("y", Y[:, :2]), out="nothing")


@pytest.mark.parametrize("share, phrase", [(0.015, "1 of 2 inputs is in use"), (0.004, "it is weak")])
def test_a_weak_signal_in_many_rows_is_not_called_noise(rng, share, phrase):
    X = rng.normal(size=(30_000, 2))
    Y = np.sqrt(share) * X[:, :1] + rng.normal(size=(30_000, 1))
    said = ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=5, out="run")
    assert result("objective") > noise_likelihood(Y) + 30 and phrase in said and "No structure" not in said


@pytest.mark.parametrize("seed", range(4))
def test_beside_no_structure_no_input_is_in_use(seed):
    rng = np.random.default_rng(seed)
    said = fit(rng.normal(size=(150, 2)), rng.normal(size=(150, 3)))
    assert "No structure was found" in said and not result("active").any() and "yes" not in result("summary/table")


@pytest.mark.parametrize("widest", [3, 8])
def test_noise_of_unequal_spreads_is_not_passed_off_as_structure(rng, widest):
    Y = rng.normal(size=(300, 8)) * np.linspace(1, widest, 8)
    fit(Y, noise_model="column")
    assert not result("active").any()
    fit(Y, out="shared")
    assert not result("active", "shared").any() or "--noise-model column" in result("summary/warnings", "shared")


@pytest.mark.parametrize("signal", [0, 0.5])
def test_structure_among_unequal_spreads_is_told_from_their_noise(rng, signal):
    shared = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 200))
    Y = (rng.normal(size=(400, 200)) + signal * shared) * np.exp(0.6 * rng.normal(size=200))
    fit(Y, noise_model="column", max_evals=300)
    assert result("active").sum() == (2 if signal else 0)
    assert "--noise-model column" in fit(Y, out="shared", max_evals=300)
