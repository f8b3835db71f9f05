"""The size that a fit reports with unequal noise, copied columns, wrong cells and noisy rows."""

import h5py
import numpy as np
import pandas as pd
import pytest

from support.cases import hide, network
from support.noise import SIZES, clean, fit, flagged, signal, size, spoil, unequal
from support.program import ardent, load, params_of, refusal, save_table

COLUMN = dict(noise_model="column")


def test_each_columns_noise_is_found_and_pure_noise_is_named(rng):
    Y, sd = unequal(rng)
    said = fit(hide(rng, Y, 0.05)[0], ranks=2, **COLUMN)
    p, found = params_of("run"), load("run/model.h5", "noise_sd")
    assert size() == 2 and np.abs(np.log(found / sd)).max() < np.log(1.5) and "warning" not in said
    np.testing.assert_allclose(found**2, p["noise_var"] * p["column_noise"])
    assert load("run/model.h5", "explained")[16:].max() < 0.05 and "nothing but noise to the fit: 17, 18, 19" in said


def test_column_noise_does_not_depend_on_the_columns_units(rng):
    Y, _ = unequal(rng)
    units = 10 ** rng.uniform(-4, 4, Y.shape[1])
    fit(Y, "plain", max_evals=60, standardize=True, **COLUMN)
    fit(units * Y + 7 * units, "scaled", max_evals=60, **COLUMN)
    np.testing.assert_allclose(load("scaled/model.h5", "noise_sd") / units, load("plain/model.h5", "noise_sd"), 1e-3)
    assert load("scaled/model.h5", "objective") + len(Y) * np.log(units * Y.std(0)).sum() == pytest.approx(
        load("plain/model.h5", "objective"), abs=0.1)


EXTRA_COLUMNS = {
    "a copy": lambda rng, Y: 2 - 3 * Y[:, :1],
    "three copies": lambda rng, Y: Y[:, :1] * [1, 2, -1],
    "switches": lambda rng, Y: rng.random((len(Y), 2)) < [0.5, 0.04],
    "a constant and one rare cell": lambda rng, Y: np.c_[np.ones(len(Y)), np.arange(len(Y)) == 7],
}


@pytest.mark.parametrize("kind", EXTRA_COLUMNS)
def test_no_dimension_copies_a_column(rng, kind):
    Y = clean(rng, noise=0.3)
    said = fit(np.c_[Y, EXTRA_COLUMNS[kind](rng, Y)], **COLUMN)
    p = params_of("run")
    assert size() == 2 and (p["noise_var"] * p["column_noise"]).min() > 0.003
    assert (" repeats " in said) == ("cop" in kind)


@pytest.mark.parametrize("count, noise", [(2, 0.1), (2, 0.3), (3, 0.2)])
def test_a_factor_that_few_columns_measure_is_kept(rng, count, noise):
    factor = rng.normal(size=(300, 1))
    said = fit(np.c_[clean(rng), factor + noise * rng.normal(size=(300, count))], **COLUMN)
    assert size() == 3 and " repeats " not in said
    assert abs(np.corrcoef(load("run/model.h5", "embedding").T, factor.T)[-1, :-1]).max() > 0.9


def test_columns_beyond_those_that_place_the_rows(rng):
    sd = rng.permutation(np.geomspace(0.2, 1, 300))
    fit(signal(rng, 80, 300) + sd * rng.normal(size=(80, 300)), latent_dims=2, max_evals=150, **COLUMN)
    assert size() == 2 and np.std(np.log(load("run/model.h5", "noise_sd") / sd)) < 0.12


@pytest.mark.parametrize("options", [COLUMN, dict(robust=True), dict(COLUMN, robust=True)], ids=str)
def test_pure_noise_has_no_structure(rng, options):
    assert "No structure was found" in fit(rng.normal(size=(200, 9)), **options) and size() == 0


@pytest.mark.parametrize("error, share, options", [(3, 0.01, {}), (1e30, 0.01, dict(ranks=3)), (10, 0.08, {}),
                                                   (100, 0.02, dict(standardize=True))])
def test_wrong_cells_are_found_and_leave_the_fit_alone(rng, error, share, options):
    F = signal(rng)
    Y, wrong = spoil(rng, F + 0.1 * rng.normal(size=F.shape), error, share)
    Y, gaps = hide(rng, Y, 0.05)
    said = fit(Y, robust=True, **options)
    flags, p = flagged("run/model.h5", Y.shape), params_of("run")
    assert size() == 2 and flags[wrong & ~gaps].mean() > 0.97 and flags[~wrong | gaps].sum() <= 2 + wrong.sum() / 40
    assert np.median(np.sqrt(p["noise_var"]) * p["scale"]) == pytest.approx(0.1, rel=0.1) and "warning" not in said
    assert np.median(np.abs(load("run/model.h5", "wrong_cells/expected") - F[flags])) < 0.06


def test_wrong_cells_with_unequal_noise(rng):
    Y, wrong = spoil(rng, unequal(rng)[0], 10)
    fit(Y, robust=True, **COLUMN)
    assert size() == 2 and (flagged("run/model.h5", Y.shape) != wrong).sum() <= 4


def test_a_noisy_column_is_not_wrong(rng):
    Y = clean(rng) + np.r_[0.3, np.zeros(15)] * rng.normal(size=(300, 16))
    fit(Y, robust=True, latent_dims=2)
    assert len(load("run/model.h5", "outliers")) <= 3


def test_clean_data_lose_nothing(rng):
    Y = clean(rng)
    fit(Y, "plain")
    assert "No outlier was found" in fit(Y, "robust", robust=True)
    assert load("robust/model.h5", "outliers").shape == (0, 2)
    assert load("robust/model.h5", "objective") == pytest.approx(load("plain/model.h5", "objective"), abs=5)


def test_noisy_and_failed_rows(rng):
    widening = np.where(rng.random((300, 1)) < 0.1, 4, 1)
    Y = signal(rng) + 0.1 * widening * rng.normal(size=(300, 16))
    Y[0], Y[1] = -9999, 8 * rng.normal(size=16)
    said = fit(Y, robust=True)
    weight, noisy = load("run/model.h5", "robust/row_weight")[2:], widening[2:, 0] > 1
    assert size() == 2 and np.median(weight[noisy]) < np.median(weight[~noisy]) / 6
    assert flagged("run/model.h5", Y.shape)[0].all() and "twice the usual noise" in said


def test_rare_counts_are_not_wrong_but_a_code_among_them_is(rng):
    Y = np.c_[clean(rng), rng.poisson(0.05, (300, 2)) + rng.poisson(0.2, (300, 2))].astype(float)
    Y[5, 16] = -9999
    fit(Y, robust=True, **COLUMN)
    assert np.argwhere(flagged("run/model.h5", Y.shape)[:, 16:]).tolist() == [[5, 0]]


def test_the_sparse_gp_with_both(rng):
    X = rng.normal(size=(400, 3))
    F, sd = np.c_[np.sin(2 * X[:, 0]), 100 * X[:, 0] * X[:, 1], np.zeros(400)], np.array([0.02, 30, 1])
    Y, wrong = spoil(rng, F + sd * rng.normal(size=F.shape), 20 * sd, 0.03)
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=40, robust=True,
           out="run", **COLUMN)
    assert list(load("run/model.h5", "active")) == [1, 1, 0] and (flagged("run/model.h5", Y.shape) != wrong).sum() <= 3
    np.testing.assert_allclose(load("run/model.h5", "noise_sd"), sd, rtol=0.2)


@pytest.mark.parametrize("treated", [6, 25])
def test_a_rare_treatment_is_not_wrong_but_a_code_beside_it_is(rng, treated):
    X = np.c_[rng.normal(size=300), np.arange(300) < treated]
    Y = np.sin(X[:, :1]) + 8 * X[:, 1:] + 0.1 * rng.normal(size=(300, 1))
    Y[100] = -9999
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), robust=True, out="run",
           ranks=2)
    assert load("run/model.h5", "outliers").tolist() == [[100, 0]] and load("run/model.h5", "active").all()


def test_a_code_in_a_third_of_a_column(rng):
    Y = clean(rng)
    Y[::3, 2] = -9999
    assert "column 3 is -9999" in fit(Y, "plain", max_evals=5)
    said = fit(Y, robust=True)
    assert size() == 2 and flagged("run/model.h5", Y.shape)[::3, 2].all() and "33% of column 3" in said


def test_alike_columns_of_a_small_table_are_no_copies():
    for seed in range(6):
        said = fit(clean(np.random.default_rng(seed), D=7), f"run{seed}", max_evals=200, **COLUMN)
        assert " repeats " not in said and load(f"run{seed}/model.h5", "noise_sd").max() < 0.4


def test_a_narrow_peak_is_not_wrong(rng):
    X = rng.uniform(-1, 1, (500, 1))
    Y = 5 * np.exp(-(X / 0.06) ** 2) + 0.1 * rng.normal(size=X.shape)
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), robust=True, out="run")
    assert len(load("run/model.h5", "outliers")) <= 1


def test_wrong_cells_are_listed_by_name(rng):
    table = pd.DataFrame(clean(rng), [f"cell {n}" for n in range(300)], ["=A1", "<b>β", *"cdefghijklmnop"])
    table.iloc[7, 0], table.iloc[250, 1] = 30, -9999
    table.to_csv("y.csv")
    said = ardent("fit", data="y.csv", robust=True, out="run", ranks=2, **SIZES, **COLUMN)
    assert "row 'cell 250', column '<b>β': -9999" in said and "extreme value" not in said
    ardent("export", "run")
    listed = pd.read_csv("run/outliers.csv")
    assert listed[["row", "column", "value"]].values.tolist() == [["cell 7", "'=A1", 30], ["cell 250", "<b>β", -9999]]
    assert listed.row_number.tolist() == [8, 251]
    assert len(pd.read_csv("run/row_weights.csv")) == 300 and len(pd.read_csv("run/noise.csv")) == 16
    ardent("report", "run")
    page = open("run/report.html").read()
    assert "cell 250" in page and "&lt;b&gt;β" in page and "<b>β" not in page


@pytest.mark.parametrize("N, D", [(2, 1), (3, 2), (12, 1), (5, 30)])
def test_tiny_tables_on_more_ranks_than_they_fill(rng, N, D):
    fit(rng.normal(size=(N, D)), ranks=3, robust=True, max_evals=70, **COLUMN)
    ardent("predict", "run", data="y.h5:/Y", out="new.h5")
    assert np.isfinite(load("new.h5", "log_density")).all()


def test_a_part_that_the_model_cannot_take_is_refused_by_name(rng):
    Y, X, _ = network(rng, 30, 4, 1, 2)
    tables = dict(data=save_table("y", Y), out="run", ranks=2)
    assert "linear model cannot take --robust" in refusal("fit", model="linear", inputs=save_table("x", X), robust=True,
                                                          **tables)
    assert "gplvm model cannot take --offsets" in refusal("sweep", offsets=True, **tables)
    assert "takes one choice here" in refusal("fit", noise_model="shared,column", **tables)
    assert "takes shared|column, not 'columns'" in refusal("fit", noise_model="columns", **tables)


def test_only_a_model_with_parts_has_format_2_and_neither_resumes_as_the_other(rng):
    Y = clean(rng, 40, 5)
    for run, options, other in [("plain", {}, dict(robust=True)), ("parts", COLUMN, {})]:
        fit(Y, run, max_evals=3, **options)
        for name, version in (("model.h5", 2 if options else 1), ("checkpoint.h5", 3)):
            with h5py.File(f"{run}/{name}") as file:
                assert file.attrs["format_version"] == version
        assert "was started with --" in refusal("fit", data="y.h5:/Y", out=run, resume=True, **SIZES, **other)
