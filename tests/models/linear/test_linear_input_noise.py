"""Noise in the recorded activity: the likelihood, the fit, the verdict, and repeats of a stimulus."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.stats import multivariate_normal

from support import oracle
from support.cases import assert_agrees_with_oracle, blurred, bulb, network, recording, tuned
from support.program import ardent, load, params_of, refusal, save_model, save_table
from test_linear_exact import PROPERTY, SHAPES


def fit(Y, X, **options):
    shutil.rmtree("run", ignore_errors=True)
    return ardent("fit", plain=False, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run",
                  **dict(hidden=4, factors=6) | options)


def found(name):
    return load("run/model.h5", name)


def case(rng, n, m, hidden, factors):
    Y, X, _ = network(rng, n, m, hidden, factors)
    total = rng.uniform(0.5, 2, m)
    p = dict(network(rng, n, m, hidden, factors)[2], diagonal=0.8, input_var=1.3, noise_var=0.4, observed_var=total,
             input_noise=total * rng.uniform(0.02, 0.8, m), column_noise=rng.uniform(0.1, 3, m),
             output_offset=rng.normal(size=m))
    return Y, X, p, dict(data=save_table("y", Y), inputs=save_table("x", X))


def joint_gaussian(p):
    """The mean and covariance of [recorded activity, drive, hidden activity], from the generative model."""
    m, H = len(p["observed_mean"]), len(p["hidden_mean"])
    F = (p["diagonal"] * np.eye(m + H) + p["A"] @ p["A"].T)[:m]
    mix = np.block([[np.eye(m, m + H), np.eye(m, 2 * m)], [F, np.eye(m, 2 * m, m)],
                    [np.eye(H, m + H, m), np.zeros((H, 2 * m))]])
    mean = np.r_[p["observed_mean"], p["hidden_mean"], np.zeros(m), p["output_offset"]]
    variance = np.r_[p["observed_var"] - p["input_noise"], [p["input_var"]] * H, p["input_noise"],
                     p["noise_var"] * p["column_noise"]]
    return mix @ mean, mix * variance @ mix.T


def check_eval_and_predict(rng, shape, **options):
    Y, X, p, sources = case(rng, *shape)
    assert_agrees_with_oracle(rng, "linear", p, lambda p: oracle.linear_log_likelihood(p, Y, X), list(p), [options],
                              **sources)
    m, both = Y.shape[1], np.hstack([X, Y])
    mean, C = joint_gaussian(p)
    x, y, seen = slice(m), slice(m, 2 * m), slice(2 * m)
    gain = np.linalg.solve(C[x, x], C[x, y])
    wanted = dict(mean=mean[y] + (X - mean[x]) @ gain, var=np.tile(np.diag(C[y, y] - C[y, x] @ gain), (len(Y), 1)),
                  log_density=np.atleast_1d(multivariate_normal(mean[seen], C[seen, seen]).logpdf(both)
                                            - multivariate_normal(mean[x], C[x, x]).logpdf(X)),
                  hidden_inputs=mean[2 * m:] + (both - mean[seen]) @ np.linalg.solve(C[seen, seen], C[seen, 2 * m:]))
    ardent("predict", "point.h5", out="new.h5", **sources, **options)
    for name, value in wanted.items():
        np.testing.assert_allclose(load("new.h5", name), value, rtol=1e-8, atol=1e-8, err_msg=name)


@PROPERTY
@given(**SHAPES)
def test_eval_and_predict_at_any_shape(n, m, hidden, factors):
    check_eval_and_predict(np.random.default_rng([n, m, hidden, factors]), (n, m, hidden, factors))


@PROPERTY
@given(**SHAPES, components=st.integers(1, 3))
def test_eval_with_correlated_activity(n, m, hidden, factors, components):
    rng = np.random.default_rng([n, m, hidden, factors])
    Y, X, p, sources = case(rng, n, m, hidden, factors)
    fixed = dict(zip(["activity_loadings", "activity_weights"], rng.normal(size=(2, components, m)) / 2))
    assert_agrees_with_oracle(rng, "linear", p | fixed, lambda p: oracle.linear_log_likelihood(p, Y, X), list(p), [{}],
                              **sources)


@pytest.mark.parametrize("shape", [(2, 9, 2, 3), (900, 5, 2, 3)], ids=["idle ranks", "several blocks"])
def test_eval_and_predict_on_three_ranks(rng, shape):
    check_eval_and_predict(rng, shape, ranks=3)


@PROPERTY
@given(exponent=st.integers(-10, -2))
def test_the_likelihood_keeps_its_digits_as_all_noise_vanishes(exponent):
    rng = np.random.default_rng(-exponent)
    _, X, p = network(rng, 30, 8, 0, 3)
    A, hidden = np.vstack([p["A"], rng.normal(size=(1, 3))]), rng.normal(size=(30, 1))
    Y = X + np.hstack([X, hidden]) @ A @ A[:8].T + 10 ** (exponent / 2) * rng.normal(size=X.shape)
    p.update(A=A, hidden_mean=np.zeros(1), noise_var=10.0**exponent, column_noise=np.ones(8), observed_var=np.ones(8),
             input_noise=np.full(8, 10.0**exponent))
    ardent("eval", save_model("model.h5", "linear", p), data=save_table("y", Y), inputs=save_table("x", X), out="e.h5")
    assert load("e.h5", "objective") == pytest.approx(float(oracle.linear_log_likelihood(p, Y, X)), abs=1e-5)


@pytest.mark.parametrize("change, cause", [(dict(input_noise=np.full(4, 9.0)), "above params/observed_var"),
                                           (dict(observed_var=None), "needs params/observed_var")])
def test_impossible_parameters_are_refused(rng, change, cause):
    _, _, p, sources = case(rng, 8, 4, 2, 3)
    save_model("model.h5", "linear", {name: value for name, value in (p | change).items() if value is not None})
    assert cause in refusal("predict", "model.h5", out="new.h5", **sources)


@pytest.mark.parametrize("hidden, offsets", [(0, True), (1, True), (1, False)])
def test_the_fit_learns_each_units_noise_and_takes_no_hidden_unit_for_it(rng, hidden, offsets):
    Y, X, _ = network(rng, 2000, 16, hidden, 4)
    sd = rng.uniform(0.15, 0.35, 16)
    X = 3 * (X + sd * rng.normal(size=X.shape))
    said = fit(Y, X, offsets=offsets, ranks=2)
    assert [found("active_hidden").sum(), found("active_factors").sum()] == [hidden, 4]
    assert found("verdict/answer") == ("missing" if hidden else "none found") and "warning" not in said
    np.testing.assert_allclose(np.sqrt(found("params/input_noise")), 3 * sd, atol=0.25)
    assert found("params/diagonal") == pytest.approx(1 / 3, rel=0.03)
    assert found("objective") == pytest.approx(float(oracle.linear_log_likelihood(params_of("run"), Y, X)), rel=1e-10)
    if not hidden:
        assert found("verdict/input_noise") == pytest.approx(np.sqrt(np.mean(sd**2 / (1 + sd**2))), rel=0.1)


@pytest.mark.parametrize("options, version", [({}, 3), (dict(noisy_inputs=False), 2),
                                              (dict(noise_model="shared", offsets=False), 1)])
def test_only_a_model_with_input_noise_has_the_new_format(rng, options, version):
    fit(*network(rng, 30, 4, 0, 2)[:2], max_evals=3, **options)
    for name in ("model", "checkpoint"):
        with h5py.File(f"run/{name}.h5") as file:
            assert file.attrs["format_version"] == version
    assert ("input_noise" in params_of("run")) == (version == 3)


@pytest.mark.parametrize("hidden", [0, 1])
def test_activity_that_the_drive_has_correlated_adds_no_hidden_unit(rng, hidden):
    Y, X = bulb(rng, 3000, 16, hidden)
    fit(Y, blurred(rng, X, 0.2))
    assert found("active_hidden").sum() == hidden
    assert found("verdict/answer") == ("missing" if hidden else "none found")


@pytest.mark.parametrize("n, m, ranks", [(2000, 16, 1), (60, 80, 2)])
def test_correlated_activity_takes_no_factor_and_keeps_its_gain(rng, n, m, ranks):
    Y, X = tuned(rng, n, m, 0)
    X = blurred(rng, X, 0.4)
    said = fit(Y, X, factors=12, ranks=ranks)
    p = params_of("run")
    assert [found("active_hidden").sum(), found("active_factors").sum(), found("cause")] == [0, 4, "data"]
    assert p["diagonal"] == pytest.approx(1, abs=0.05 if n > m else 0.25) and "warning" not in said
    assert found("objective") == pytest.approx(float(oracle.linear_log_likelihood(p, Y, X)), rel=1e-10)
    if n > m:
        assert p["observed_var"] == pytest.approx(1 / np.diag(np.linalg.inv(np.cov(X.T))), rel=0.03)
        assert np.sqrt(np.mean(p["input_noise"] / X.var(axis=0))) == pytest.approx(0.4 / np.hypot(1, 0.4), rel=0.1)


@pytest.mark.plain
def test_much_noise_in_a_bulb_is_found_as_such(rng):
    for _ in range(6):
        Y, X = bulb(rng, 2000, 16, 0)
        fit(Y, blurred(rng, X, 0.7), hidden=0, factors=1, ard="off", max_evals=1)
        assert found("verdict/input_noise") == pytest.approx(0.7 / np.hypot(1, 0.7), rel=0.15)


@pytest.mark.parametrize("ard", ["on", "off"])
@pytest.mark.parametrize("hidden", [0, 2])
def test_a_sweep_agrees_with_the_verdict_and_with_its_fit(rng, hidden, ard):
    Y, X = tuned(rng, 400, 16, hidden)
    said = ardent("sweep", plain=False, model="linear", data=save_table("y", Y), out="run", hidden="0-3", folds=2,
                  inputs=save_table("x", blurred(rng, X, 0.1)), factors=4 if ard == "off" else 6, ard=ard)
    assert pd.read_csv("run/sweep.csv").query("chosen == 1").hidden.item() == hidden and "warning" not in said
    assert load("run/best/model.h5", "active_hidden").sum() == hidden
    assert (load("run/ranking.h5", "verdict/answer") == "missing") == (hidden > 0)


@pytest.mark.parametrize("supported, chosen", [((3, 9), 4), ((0, 0), 0), ((9, 9), 4)])
def test_a_sweeps_choice_moves_to_what_the_fit_supports(rng, supported, chosen):
    Y, X, _ = network(rng, 200, 8, 1, 4)
    ardent("sweep", plain=False, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run",
           hidden="0,1,4", factors=4, folds=2, ard="off")
    assert load("run/ranking.h5", "chosen") == 1
    with h5py.File("run/best/model.h5", "a") as file:
        file["supported/least"][()], file["supported/most"][()] = supported
    ardent("resume", "run", ranks=2)
    assert pd.read_csv("run/sweep.csv").query("chosen == 1").hidden.item() == chosen


@pytest.mark.plain
@pytest.mark.parametrize("n, m", [(48, 16), (400, 16), (40, 100)])
def test_alarms_stay_rare(rng, n, m):
    answers = []
    for blur in 4 * [0.2, 0.4]:
        Y, X, _ = recording(rng, n, m, 0)
        fit(Y, blurred(rng, X, blur), hidden=0, factors=1, ard="off", max_evals=1)
        answers.append(found("verdict/answer"))
    assert answers.count("missing") <= 1
    assert n > 48 or answers.count("cannot tell") >= 6  # where a hidden unit would mostly be missed


def with_repeats(rng, stimuli, repeats, hidden, blur, name="stimulus", varies=0):
    """CSV files in which each stimulus comes several times, with fresh noise."""
    _, _, truth = network(rng, 1, 16, hidden, 4)
    activity = np.tile(rng.normal(size=(stimuli, 16 + hidden)), (repeats, 1))
    activity += varies * rng.normal(size=activity.shape)
    drive = (activity + activity @ truth["A"] @ truth["A"].T)[:, :16] + 0.3 * rng.normal(size=(len(activity), 16))
    labels = {name: [f"s{row % stimuli}" for row in range(len(drive))]}
    pd.DataFrame(drive).add_prefix("u").assign(**labels).to_csv("y.csv", index=False)
    noisy = activity[:, :16] + blur * rng.normal(size=drive.shape)
    pd.DataFrame(noisy).add_prefix("u").to_csv("x.csv", index=False)
    return dict(plain=False, model="linear", data="y.csv", inputs="x.csv", hidden=4, factors=6)


def test_repeats_measure_the_noise_in_both_tables_on_any_rank_count(rng):
    command = with_repeats(rng, 40, 4, 0, 0.25)
    ardent("fit", out="run", **command)
    for name, file in (("input_noise", "x.csv"), ("output_noise", "y.csv")):
        table = pd.read_csv(file).filter(regex=r"u\d")
        within = table.groupby(np.arange(160) % 40).var().mean()
        np.testing.assert_allclose(found(f"repeats/{name}"), within, rtol=1e-9)
    np.testing.assert_allclose(np.sqrt(found("params/input_noise")), 0.25, rtol=0.2)
    assert found("verdict/answer") != "missing" and found("active_hidden").sum() == 0
    ardent("fit", out="three", ranks=3, **command)
    assert load("three/model.h5", "heldout") == pytest.approx(found("heldout"), abs=2e-3)


def test_activity_that_truly_varies_between_repeats_is_not_all_noise(rng):
    ardent("fit", out="run", **with_repeats(rng, 60, 4, 0, 0.1, varies=0.5))
    assert np.sqrt(found("params/input_noise").mean()) < 0.2 and found("verdict/answer") != "missing"


@pytest.mark.plain
def test_repeats_win_back_power(rng):
    p_values = []
    for table in range(6):
        command = with_repeats(rng, 40, 3, 1, 0.3, name="smell") | dict(max_evals=1)
        ardent("fit", out=f"with{table}", stimulus="smell", **command)
        ardent("fit", out=f"without{table}", **command)
        p_values.append([load(f"{way}{table}/model.h5", "verdict/p_value") for way in ("with", "without")])
    with_them, without = np.log(p_values).mean(axis=0)
    assert with_them < without - 1


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("numbers", [False, True])
def test_the_stimuli_may_be_numbers_or_come_first_in_both_tables(rng, numbers, first):
    command = with_repeats(rng, 12, 3, 0, 0.2) | dict(max_evals=5)
    ardent("fit", out="run", **command)
    labels = pd.read_csv("y.csv").stimulus
    for file in ("x.csv", "y.csv"):
        table = pd.read_csv(file).filter(regex=r"u\d")
        table.insert(0 if first else 16, "smell", labels.str[1:] if numbers else labels)
        table.to_csv(file, index=False)
    ardent("fit", out="other", stimulus="smell", ranks=2, **command)
    np.testing.assert_allclose(load("other/model.h5", "repeats/input_noise"), found("repeats/input_noise"))
    assert "warning" not in ardent("predict", "other", data="y.csv", inputs="x.csv", out="new.h5")


def test_a_stimulus_that_names_no_column_is_refused(rng):
    assert "smell" in refusal("fit", out="run", stimulus="smell", ranks=2, **with_repeats(rng, 8, 2, 0, 0.1))


def test_simulate_adds_noise_to_the_activity_alone():
    for noise in (0, 0.3):
        ardent("simulate", model="linear", rows=1000, columns=5, input_noise=noise, out=f"{noise}.h5")
    assert (load("0.h5", "Y") == load("0.3.h5", "Y")).all()
    assert (load("0.h5", "X") - load("0.3.h5", "X")).std() == pytest.approx(0.3, rel=0.05)
