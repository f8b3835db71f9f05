"""The bound with time and views, alone and with the other parts, against its definition."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import parts
from support.cases import (GP_GRADIENTS, GPLVM_GRADIENTS, assert_agrees_with_oracle, gp_params, gplvm_params, hide,
                           two_views)
from support.program import ardent, load, params_of, refusal, save_model, save_table


def stamps(rng, lengths):
    time = np.concatenate([np.cumsum(rng.uniform(0.2, 2, n)) for n in lengths])
    return time, np.repeat(np.arange(len(lengths))[::-1], lengths).astype(float)


def check(rng, lengths, Q, widths, variants, in_time=True, J=0, G=0):
    """The first of `widths` is that of the data. Each further view has its own M, and column noise."""
    N, known, sources, gradients = sum(lengths), {}, {}, list(GPLVM_GRADIENTS)
    Y = hide(rng, rng.normal(size=(N, widths[0])), 0.1)[0]
    p, views = gplvm_params(rng, N, widths[0], Q, 5), {}
    for v, D in enumerate(widths[1:]):
        views[f"v{v}"] = np.where(rng.random((N, 1)) < 0.2, np.nan, rng.normal(size=(N, D)))
        own = dict(gp_params(rng, D, Q, 4 + 2 * v), jitter=1e-3, column_noise=rng.uniform(0.5, 2, D))
        p.update({f"views/v{v}/{name}": value for name, value in own.items()})
        gradients += [f"views/v{v}/{name}" for name in [*GP_GRADIENTS, "column_noise"]]
        sources.setdefault("view", []).append(f"v{v}={save_table(f'v{v}', views[f'v{v}'])}")
    if in_time:
        known["time"], known["sequence"] = stamps(rng, lengths)
        p["timescale"] = np.geomspace(0.3, 60, Q)
        gradients.append("timescale")
    for place in ["", *(f"views/{name}/" for name in views)] * (J > 0):
        p.update({f"{place}covariate_offset": rng.normal(size=J), f"{place}covariate_var": rng.uniform(0.1, 3, J)})
        gradients.append(f"{place}covariate_var")
        known["covariates"] = rng.normal(size=(N, J))
    if G:
        known["given"], p["prior_sd"] = 2 + rng.normal(size=(N, G)), rng.uniform(0.1, 2, G)
    sources.update({name.replace("given", "prior_mean"): save_table(name, table) for name, table in known.items()})
    assert_agrees_with_oracle(rng, "gplvm", p, lambda p: parts.general_bound(p, Y, views, **known), gradients,
                              variants, data=save_table("y", Y), **sources)


@settings(max_examples=6, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(lengths=st.lists(st.integers(1, 7), min_size=1, max_size=3), Q=st.integers(1, 3),
       widths=st.lists(st.integers(1, 4), min_size=1, max_size=3), in_time=st.booleans(), J=st.integers(0, 1))
def test_any_shape(lengths, Q, widths, in_time, J):
    check(np.random.default_rng([*lengths, Q]), lengths, Q, widths, [{}], in_time, J)


def test_all_parts_on_every_path(rng):
    check(rng, [9, 1, 4], 3, [4, 3], [dict(simd="portable"), dict(ranks=3), dict(ranks=2, linalg="scalapack")],
          J=2, G=1)


def test_one_sequence_over_more_ranks_than_rows(rng):
    check(rng, [3], 2, [2], [dict(ranks=4)])


def test_a_fit_stores_its_own_bound_and_eval_repeats_it(rng):
    (A, B), (time, sequence), C = two_views(rng, 40), stamps(rng, [25, 15]), rng.normal(size=(40, 1))
    B[:7] = np.nan
    sources = dict(data=save_table("a", A), view=f"b={save_table('b', B)}", time=save_table("t", time),
                   sequence=save_table("s", sequence), covariates=save_table("c", C))
    ardent("fit", noise_model="column", latent_dims=2, inducing=6, max_evals=70, out="run", ranks=2, **sources)
    objective = load("run/model.h5", "objective")
    assert objective == pytest.approx(parts.general_bound(params_of("run"), A, dict(b=B), time, sequence, C), abs=1e-5)
    assert objective == pytest.approx(load("run/model.h5", "trace/objective")[-1], abs=1e-5)
    ardent("eval", "run/model.h5", out="eval.h5", ranks=3, **sources)
    assert load("eval.h5", "objective") == pytest.approx(objective, abs=1e-6)


def test_a_file_and_its_tables_must_agree(rng):
    Y, B = save_table("y", rng.normal(size=(9, 3))), save_table("b", rng.normal(size=(9, 2)))
    p, own = gplvm_params(rng, 9, 3, 1, 4), {f"views/b/{k}": v for k, v in gp_params(rng, 2, 1, 4).items()}

    def said(params, **sources):
        return refusal("eval", save_model("m.h5", "gplvm", {**p, **params}), data=Y, out="e.h5", **sources)

    assert "fitted without --time" in said({}, time="rows")
    assert "fitted with --time" in said(dict(timescale=np.ones(1)))
    assert "must be positive" in said(dict(timescale=np.zeros(1)), time="rows")
    assert "no view 'b'" in said({}, view=f"b={B}")
    assert "has the view b, and needs it" in said(own)
    assert "/params/views/b/ard has Q = 2" in said({**own, "views/b/ard": np.ones(2)}, view=f"b={B}")
    assert "has 3 columns, but the model has 2" in said(own, view=f"b={Y}")
    assert "a view's name has" in said({"views/a b/ard": np.ones(1)})
