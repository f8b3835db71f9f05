"""The bound with a noise for each column, and the robust one, against their definitions."""

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import noise
from support.cases import GP_GRADIENTS, GPLVM_GRADIENTS, assert_agrees_with_oracle, gp_params, gplvm_params, hide
from support.program import ardent, load, refusal, save_table

FACTORS = ["column_noise", "column_signal"]


def check(rng, Y, Q, M, variants, factors=FACTORS, decades=1):
    N, D = Y.shape
    p = dict(gplvm_params(rng, N, D, Q, M), **{name: 10 ** rng.uniform(-decades, 0.5, D) for name in factors})
    assert_agrees_with_oracle(rng, "gplvm", p, lambda p: noise.column_bound(p, Y), [*GPLVM_GRADIENTS, *factors],
                              variants, data=save_table("y", Y))


@settings(max_examples=10, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(N=st.integers(1, 40), D=st.integers(1, 9), Q=st.integers(1, 5), M=st.integers(1, 20),
       gaps=st.sampled_from([0, 0.03, 0.4]), decades=st.integers(0, 3))
def test_any_shape(N, D, Q, M, gaps, decades):
    rng = np.random.default_rng([N, D, Q, M])
    Y, _ = hide(rng, rng.normal(size=(N, D)), gaps)
    Y[0, 0] = 1
    check(rng, Y, Q, M, [{}], decades=decades)


def test_patterns_of_one_column_and_of_several_on_every_path(rng):
    Y = rng.normal(size=(29, 8))
    Y[:5, [1, 6]], Y[9:, 3], Y[:, 4] = np.nan, np.nan, np.nan
    check(rng, Y, 3, 7, [{}, dict(ranks=3), dict(ranks=3, linalg="scalapack")])


def test_a_grid_with_several_blocks_each_way(rng):
    check(rng, rng.normal(size=(6, 3)), 6, 131, [dict(ranks=4, linalg="scalapack")])


@pytest.mark.parametrize("name", FACTORS)
def test_a_file_with_one_kind_of_factor(rng, name):
    check(rng, rng.normal(size=(11, 4)), 2, 5, [{}], [name])
    assert [key for key in load("eval.h5", "grad") if key in FACTORS] == [name]


def test_known_places(rng):
    X, (Y, _) = rng.normal(size=(23, 2)), hide(rng, rng.normal(size=(23, 6)), 0.02)
    p = dict(gp_params(rng, 6, 2, 7), **{name: rng.uniform(0.1, 3, 6) for name in FACTORS})
    assert_agrees_with_oracle(rng, "sparse-gp", p, lambda p: noise.column_bound(p, Y, X), [*GP_GRADIENTS, *FACTORS],
                              [dict(ranks=2)], data=save_table("y", Y), inputs=save_table("x", X))


@pytest.mark.parametrize("options", [dict(ranks=2), dict(noise_model="column", standardize=True),
                                     dict(model="sparse-gp", noise_model="column")], ids=str)
def test_the_robust_objective_is_its_bound_and_eval_repeats_it(rng, options):
    X = rng.normal(size=(70, 1))
    F = np.sin(X + np.arange(7)) + 0.1 * rng.normal(size=(70, 7)) / np.sqrt(rng.gamma(3, 1 / 3, (70, 1)))
    Y, _ = hide(rng, 5 + 2 * noise.spoil(rng, F, 8, 0.03)[0], 0.05)
    sources = dict(data=save_table("y", Y), **(dict(inputs=save_table("x", X)) if "model" in options else {}))
    ardent("fit", robust=True, latent_dims=2, inducing=6, max_evals=90, out="run", **sources, **options)
    objective = load("run/model.h5", "objective")
    assert len(load("run/model.h5", "outliers")) > 5 and load("run/model.h5", "robust/row_weight").std() > 0.05
    places = X if "model" in options else None
    assert objective == pytest.approx(noise.robust_bound("run/model.h5", Y, places), abs=1e-5)
    assert objective == pytest.approx(load("run/model.h5", "trace/objective")[-1], abs=1e-5)
    ardent("eval", "run/model.h5", out="eval.h5", ranks=3, **sources)
    assert load("eval.h5", "objective") == pytest.approx(objective, abs=1e-6)
    with h5py.File("run/model.h5", "r+") as file:
        file["outliers"][0, 1] = 7
    assert "/outliers names the entry" in refusal("eval", "run/model.h5", out="bad.h5", ranks=2, **sources)
