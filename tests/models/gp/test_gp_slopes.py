"""/embedding and /slopes, against the model's own formula in NumPy, and the columns that the summary names."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from support.cases import manifold
from support.program import PROJECT, ardent, load, params_of, refusal, save_table
from support.results import fitted_at


def read(path):
    return pd.read_csv(path, index_col=0, float_precision="round_trip")


def true_slopes(run, points):
    """[rows, D, Q], by complex-step differences of the posterior mean."""
    return fitted_at(run, points[:, None] + 1e-30j * np.eye(points.shape[1])).imag.transpose(0, 2, 1) / 1e-30


def assert_slopes(mean, rms, slopes):
    size = np.abs(slopes).max(axis=(0, 2))[:, None]
    np.testing.assert_allclose(mean / size, slopes.mean(0) / size, atol=1e-7)
    np.testing.assert_allclose(rms / size, np.sqrt((slopes ** 2).mean(0)) / size, atol=1e-6)


@pytest.mark.parametrize("columns, options", [(5, {}), (70, dict(standardize=True, noise_model="column", ranks=3))])
def test_the_slopes_and_the_embedding_of_a_gplvm(rng, columns, options):
    Y = manifold(rng, 140, columns, 2)
    if options:
        Y *= 10 ** rng.uniform(-2, 2, columns)
        Y[:9, :3] = np.nan
    ardent("fit", data=save_table("y", Y), latent_dims=4, inducing=11, max_evals=80, out="run", **options)
    p, fit, slopes = params_of("run"), load("run/model.h5", "/"), load("run/model.h5", "slopes")
    assert_slopes(slopes["mean"], slopes["rms"], true_slopes("run", p["latent_mean"]))
    dims = [q for q in np.argsort(-p["ard"]) if fit["active"][q]]
    assert list(fit["embedding_dims"]) == dims
    for q in range(4):
        line = np.polyfit(p["latent_mean"][:, q], fitted_at("run", p["latent_mean"]), 1)[0] if q in dims else 0
        np.testing.assert_allclose(slopes["trend"][:, q] / p["scale"], line / p["scale"], atol=1e-7)
    assert np.array_equal(fit["embedding"], (p["latent_mean"] * np.sqrt(p["ard"]))[:, dims])
    assert np.array_equal(load("run/training_rows.h5", "shown/data"), Y.astype("f4"), equal_nan=True)

    ardent("predict", "run", data=save_table("new", Y[:2]), out="p.h5", ranks=options.get("ranks", 1))
    assert np.array_equal(load("p.h5", "embedding"), (load("p.h5", "latent_mean") * np.sqrt(p["ard"]))[:, dims])
    ardent("export", "run")
    assert list(read("run/embedding.csv")) == [f"dimension_{q + 1}" for q in dims]
    assert np.array_equal(read("run/embedding.csv"), fit["embedding"])
    assert all(np.array_equal(read(f"run/slopes_{name}.csv"), slopes[name]) for name in ("mean", "rms", "trend"))


def test_the_summary_names_columns_in_any_units_and_one_that_rises_and_falls(rng):
    X = pd.DataFrame(rng.uniform(-1, 1, (150, 2)) * [1000, 1], columns=["dose", "weekday"])
    x = X["dose"] / 1000
    Y = pd.DataFrame({"flat": 0 * x, "up": 0.7 * x, "hump": -1.5 * x ** 2, "down": -x})
    Y += 0.1 * rng.normal(size=Y.shape)
    X.to_csv("x.csv", index=False)
    (Y * [1e4, 1, 1e-3, 1]).to_csv("y.csv", index=False)
    said = ardent("fit", model="sparse-gp", data="y.csv", inputs="x.csv", inducing=12, standardize=True,
                  noise_model="column", out="run", ranks=2)
    assert "'dose' -'down' +'up' ~'hump'" in [" ".join(line.split()) for line in said.splitlines()]
    slopes = load("run/model.h5", "slopes")
    assert_slopes(slopes["mean"], slopes["rms"], true_slopes("run", X.values))
    assert slopes["mean"][3, 0] == pytest.approx(-1e-3, rel=0.1)


def test_columns_that_bend_do_not_crowd_out_the_markers(rng):
    x = np.linspace(-1, 1, 100)[:, None]
    Y = np.c_[np.cos(6 * x) * np.linspace(1.5, 1, 10), x * np.linspace(3, 1.6, 8)] + 0.02 * rng.normal(size=(100, 18))
    said = ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", x), inducing=12, out="run")
    assert "  ".join([*(f"+column {d}" for d in range(11, 17)), "~column 1", "~column 2"]) in said


def test_with_no_dimension_in_use_the_embedding_has_no_columns(rng):
    data = save_table("y", rng.normal(size=(60, 5)))
    assert "leading" not in ardent("fit", data=data, latent_dims=1, inducing=5, out="run", ranks=2)
    ardent("predict", "run", data=data, out="p.h5")
    assert load("run/model.h5", "embedding").shape == load("p.h5", "embedding").shape == (60, 0)
    assert "embedding.csv" not in ardent("export", "run")
    ardent("report", "run")


def test_a_released_model_gets_both():
    shutil.copytree(PROJECT / "tests/formats/v1/gplvm", "run")
    p = params_of("run")
    dims = [q for q in np.argsort(-p["ard"]) if load("run/model.h5", "active")[q]]
    ardent("export", "run")
    assert np.array_equal(read("run/embedding.csv"), (p["latent_mean"] * np.sqrt(p["ard"]))[:, dims])
    assert_slopes(read("run/slopes_mean.csv"), read("run/slopes_rms.csv"), true_slopes("run", p["latent_mean"]))
    ardent("predict", "run", data="run/data.csv", out="p.h5")
    assert np.array_equal(load("p.h5", "embedding"), (load("p.h5", "latent_mean") * np.sqrt(p["ard"]))[:, dims])
    with h5py.File("run/model.h5", "a") as file:
        file["embedding_dims"] = [99]
    assert "/embedding_dims" in refusal("predict", "run", data="run/data.csv", out="p.h5")


def test_a_sweep_finds_trends_for_its_chosen_fit_alone(rng):
    ardent("sweep", data=save_table("y", manifold(rng, 50, 4, 1)), latent_dims=1, inducing=6, folds=2, max_evals=20,
           out="run")
    having = {}
    for path in Path("run").rglob("model.h5"):
        with h5py.File(path) as file:
            having[path.parent.name] = "slopes/trend" in file
    assert [name for name in having if having[name]] == ["best"] and len(having) > 1
