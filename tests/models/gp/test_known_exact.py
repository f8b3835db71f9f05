"""The bound with covariates and with a prior mean for each row, against its definition."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import noise
from support.cases import GP_GRADIENTS, GPLVM_GRADIENTS, assert_agrees_with_oracle, gp_params, gplvm_params, hide
from support.program import ardent, load, refusal, save_model, save_table

FACTORS = ["column_noise", "column_signal"]


def covariate_params(rng, J):
    return dict(covariate_offset=rng.normal(size=J), covariate_var=rng.uniform(0.1, 3, J))


def check(rng, Y, Q, M, J, G, variants, factors=()):
    N, D = Y.shape
    p = dict(gplvm_params(rng, N, D, Q, M), **{name: rng.uniform(0.2, 3, D) for name in factors})
    C, guide, sources = None, None, dict(data=save_table("y", Y))
    if J:
        C = rng.normal(size=(N, J))
        p.update(covariate_params(rng, J))
        sources["covariates"] = save_table("c", C)
    if G:
        guide = 2 + rng.normal(size=(N, G))
        guide[1::3, -1] = np.nan
        p["prior_sd"] = rng.uniform(0.1, 2, G)
        sources["prior_mean"] = save_table("g", guide)
    assert_agrees_with_oracle(rng, "gplvm", p, lambda p: noise.column_bound(p, Y, covariates=C, given=guide),
                              [*GPLVM_GRADIENTS, *factors, *["covariate_var"] * (J > 0)], variants, **sources)


@settings(max_examples=8, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(N=st.integers(1, 40), D=st.integers(1, 7), free=st.integers(0, 3), M=st.integers(1, 15), J=st.integers(0, 6),
       G=st.integers(0, 2), gaps=st.sampled_from([0, 0.03, 0.4]), by_column=st.booleans())
def test_any_shape(N, D, free, M, J, G, gaps, by_column):
    rng = np.random.default_rng([N, D, free, M])
    Y, _ = hide(rng, rng.normal(size=(N, D)), gaps)
    Y[0, 0] = 1
    check(rng, Y, max(1, G + free), M, J, G, [{}], FACTORS * by_column)


@pytest.mark.parametrize("factors", [[], FACTORS], ids=["shared", "column"])
def test_both_on_every_path(rng, factors):
    Y = rng.normal(size=(29, 8))
    Y[:5, [1, 6]], Y[9:, 3], Y[:, 4] = np.nan, np.nan, np.nan
    check(rng, Y, 3, 7, 4, 2, [dict(simd="portable"), dict(ranks=3), dict(ranks=3, linalg="scalapack")], factors)


def test_known_places(rng):
    X, C, (Y, _) = rng.normal(size=(23, 2)), rng.normal(size=(23, 3)), hide(rng, rng.normal(size=(23, 6)), 0.1)
    p = dict(gp_params(rng, 6, 2, 7), **covariate_params(rng, 3))
    assert_agrees_with_oracle(rng, "sparse-gp", p, lambda p: noise.column_bound(p, Y, X, covariates=C),
                              [*GP_GRADIENTS, "covariate_var"], [dict(ranks=2)], data=save_table("y", Y),
                              inputs=save_table("x", X), covariates=save_table("c", C))
    assert not {"covariate_offset"} & load("eval.h5", "grad").keys()


def test_a_fit_with_every_part_stores_its_own_bound_and_eval_repeats_it(rng):
    t, C = rng.uniform(0, 48, (70, 1)), 100 + 30 * rng.normal(size=(70, 2))
    F = np.sin(t / 14 + np.arange(7)) + C @ rng.normal(size=(2, 7)) / 50 + 0.1 * rng.normal(size=(70, 7))
    Y, guide = hide(rng, noise.spoil(rng, F, 8, 0.02)[0], 0.05)[0], hide(rng, 12 * np.round(t / 12), 0.2)[0]
    sources = dict(data=save_table("y", Y), covariates=save_table("c", C), prior_mean=save_table("g", guide))
    ardent("fit", robust=True, noise_model="column", standardize=True, latent_dims=2, inducing=6, max_evals=90,
           out="run", ranks=2, **sources)
    objective = load("run/model.h5", "objective")
    assert objective == pytest.approx(noise.robust_bound("run/model.h5", Y, covariates=C, given=guide), abs=1e-5)
    assert objective == pytest.approx(load("run/model.h5", "trace/objective")[-1], abs=1e-5)
    ardent("eval", "run/model.h5", out="eval.h5", ranks=3, **sources)
    assert load("eval.h5", "objective") == pytest.approx(objective, abs=1e-6)


def test_a_file_and_its_tables_must_agree(rng):
    Y, C = save_table("y", rng.normal(size=(9, 3))), save_table("c", rng.normal(size=(9, 2)))
    p = gplvm_params(rng, 9, 3, 1, 4)

    def said(params, **sources):
        return refusal("eval", save_model("m.h5", "gplvm", {**p, **params}), data=Y, out="e.h5", **sources)

    assert "fitted without --covariates" in said({}, covariates=C)
    assert "fitted with --covariates" in said(covariate_params(rng, 2))
    assert "has 2 columns, but the model has 3" in said(covariate_params(rng, 3), covariates=C)
    assert "go together" in said(dict(covariate_var=np.ones(2)), covariates=C)
    assert "fitted with --prior-mean" in said(dict(prior_sd=np.ones(1)))
    assert "as many latent dimensions" in said(dict(prior_sd=np.ones(2)), prior_mean=C)
