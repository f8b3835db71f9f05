"""The linear model's likelihood, gradients and predictions, against their definitions."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st
from scipy.stats import multivariate_normal, norm

from support import oracle
from support.cases import assert_agrees_with_oracle, network
from support.program import ardent, load, refusal, save_model, save_table

GRADIENTS = ["A", "hidden_mean", "observed_mean", "diagonal", "input_var", "noise_var"]
PROPERTY = settings(max_examples=10, derandomize=True, database=None, deadline=None, phases=[Phase.generate],
                    suppress_health_check=list(HealthCheck))
SHAPES = dict(n=st.integers(1, 30), m=st.integers(1, 7), hidden=st.integers(0, 5), factors=st.integers(1, 9))
PARTS = [(), ("output_offset",), ("column_noise",), ("output_offset", "column_noise")]


def case(rng, n, m, hidden, factors, parts=()):
    """Data, and parameters that are not theirs."""
    Y, X, _ = network(rng, n, m, hidden, factors)
    p = dict(network(rng, n, m, hidden, factors)[2], diagonal=0.8, input_var=1.3, noise_var=0.4)
    p.update({name: rng.uniform(0.1, 3, m) for name in parts})
    return Y, X, p, dict(data=save_table("y", Y), inputs=save_table("x", X))


def check_eval(rng, shape, variants):
    Y, X, p, sources = case(rng, *shape)
    assert_agrees_with_oracle(rng, "linear", p, lambda p: oracle.linear_log_likelihood(p, Y, X), GRADIENTS +
                              [name for name in PARTS[-1] if name in p], variants, **sources)


def check_predict(rng, shape, **options):
    """By conditioning the joint Gaussian of the hidden inputs and the outputs."""
    Y, X, p, sources = case(rng, *shape)
    ardent("predict", save_model("model.h5", "linear", p), out="new.h5", **sources, **options)
    m = Y.shape[1]
    F = (p["diagonal"] * np.eye(len(p["A"])) + p["A"] @ p["A"].T)[:m]
    mean = X @ F[:, :m].T + F[:, m:] @ p["hidden_mean"] + p.get("output_offset", 0)
    covariance = p["input_var"] * F[:, m:] @ F[:, m:].T + p["noise_var"] * np.diag(p.get("column_noise", [1] * m))
    wanted = dict(mean=mean, var=np.tile(np.diag(covariance), (len(Y), 1)),
                  log_density=np.atleast_1d(multivariate_normal(np.zeros(m), covariance).logpdf(Y - mean)),
                  hidden_inputs=p["hidden_mean"] + p["input_var"] * (Y - mean) @ np.linalg.solve(covariance, F[:, m:]))
    for name, value in wanted.items():
        assert load("new.h5", name).shape == value.shape, name
        np.testing.assert_allclose(load("new.h5", name), value, rtol=1e-9, atol=1e-9, err_msg=name)


@PROPERTY
@given(**SHAPES)
def test_eval_and_predict_at_any_shape(n, m, hidden, factors):
    rng = np.random.default_rng([n, m, hidden, factors])
    check_eval(rng, (n, m, hidden, factors), [{}])
    check_predict(rng, (n, m, hidden, factors))


@PROPERTY
@given(**SHAPES, parts=st.sampled_from(PARTS[1:]))
def test_eval_and_predict_with_offsets_and_column_noise(n, m, hidden, factors, parts):
    rng = np.random.default_rng([n, m, hidden, factors])
    check_eval(rng, (n, m, hidden, factors, parts), [{}])
    check_predict(rng, (n, m, hidden, factors, parts))


@pytest.mark.parametrize("n", [2, 300])
def test_both_parts_on_three_ranks(rng, n):
    check_eval(rng, (n, 9, 2, 3, PARTS[-1]), [dict(ranks=3)])
    check_predict(rng, (n, 9, 2, 3, PARTS[-1]), ranks=3)


@pytest.mark.parametrize("shape", [(2, 9, 4, 3), (11, 5, 2, 3), (12, 5, 0, 3), (900, 1, 2, 2), (300, 140, 2, 3)],
                         ids=["idle ranks", "last unreduced", "first reduced", "one unit", "several blocks"])
def test_eval_on_three_ranks(rng, shape):
    check_eval(rng, shape, [dict(ranks=3)])


@pytest.mark.parametrize("shape", [(2, 9, 4, 3), (900, 5, 2, 3)], ids=["idle ranks", "several blocks"])
def test_predict_on_three_ranks(rng, shape):
    check_predict(rng, shape, ranks=3)


def test_inputs_alone_give_the_outputs_and_no_scores(rng):
    _, _, p, sources = case(rng, 8, 4, 2, 3)
    ardent("predict", save_model("model.h5", "linear", p), out="both.h5", **sources)
    ardent("predict", "model.h5", out="alone.h5", inputs=sources["inputs"])
    alone = load("alone.h5", "/")
    assert set(alone) == {"mean", "var"}
    assert all((alone[name] == load("both.h5", name)).all() for name in alone)
    assert "--inputs" in refusal("predict", "model.h5", out="none.h5", data=sources["data"])


@pytest.mark.parametrize("n", [6, 40])
def test_the_rival_with_an_offset_and_a_noise_for_each_unit(rng, n):
    Y, X, p, sources = case(rng, n, 5, 0, 2)
    del p["hidden_mean"]
    p.update(offset=rng.normal(size=5), noise_var=rng.uniform(0.2, 2, 5))

    def mean(p):
        return p["diagonal"] * X + X @ p["A"] @ p["A"].T + p["offset"]

    def log_likelihood(p):
        pairs = [(Y - mean(p), p["noise_var"]), (X - p["observed_mean"], p["input_var"])]
        return -sum((error**2 / var + np.log(2 * np.pi * var)).sum() for error, var in pairs) / 2

    assert_agrees_with_oracle(rng, "linear-offset", p, log_likelihood, list(p), [{}], **sources)
    ardent("predict", "point.h5", out="new.h5", **sources)
    np.testing.assert_allclose(load("new.h5", "log_density"), norm(mean(p), np.sqrt(p["noise_var"])).logpdf(Y).sum(1))
    np.testing.assert_allclose(load("new.h5", "var"), np.tile(p["noise_var"], (n, 1)))


@pytest.mark.parametrize("change, cause", [
    (dict(A=np.ones((5, 3))), "params/A has 5 rows"),
    (dict(noise_var=0.0), "noise_var"),
    (dict(column_noise=np.zeros(4)), "column_noise"),
    (dict(output_offset=np.zeros(3)), "output_offset"),
    (dict(observed_mean=np.zeros(3)), "columns"),
    (dict(A=np.full((6, 3), 1e200)), "not finite")])
def test_impossible_parameters_are_refused(rng, change, cause):
    _, _, p, sources = case(rng, 8, 4, 2, 3)
    save_model("model.h5", "linear", {**p, **change})
    for command in ("eval", "predict"):
        assert cause in refusal(command, "model.h5", out="new.h5", **sources)


def test_simulated_data_follow_their_truth_on_any_rank_count():
    for ranks in (1, 3):
        ardent("simulate", model="linear", rows=2000, columns=7, hidden=2, factors=3, noise=0.2, out=f"{ranks}.h5",
               ranks=ranks)
    Y, X, truth = (load("1.h5", name) for name in ("Y", "X", "truth"))
    assert (Y == load("3.h5", "Y")).all()
    inputs, A = np.hstack([X, truth["hidden_inputs"]]), truth["A"]
    assert (Y - (inputs + inputs @ A @ A.T)[:, :7]).std() == pytest.approx(0.2, rel=0.03)
    assert (inputs - np.hstack([truth["observed_mean"], truth["hidden_mean"]])).std() == pytest.approx(1, rel=0.03)
