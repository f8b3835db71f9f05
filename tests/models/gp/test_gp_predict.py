"""GP-LVM predictions against quadrature over the latent space, and against held-out cells."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

from support.cases import hide, manifold
from support.program import ardent, load, params_of, refusal, save_table

D = 7
NAMES = [f"gene{d}" for d in range(D)]


def nodes(mean, var, count=24):
    """Gauss-Hermite points and weights for a Gaussian in two dimensions."""
    x, w = np.polynomial.hermite_e.hermegauss(count)
    return mean + np.sqrt(var) * np.stack(np.meshgrid(x, x), -1).reshape(-1, 2), np.outer(w, w).ravel() / (2 * np.pi)


class Fitted:
    """A model trained with gaps, and its q(u) worked out again by quadrature, column by column."""

    def __init__(self, folder):
        rng = np.random.default_rng(5)
        table = manifold(rng, 520, D, 2, noise=0.1) * np.arange(1, D + 1) + 10
        self.run, self.Y, self.new = folder / "run", hide(rng, table[:120], 0.1)[0], table[120:]
        pd.DataFrame(self.Y, columns=NAMES).to_csv(folder / "y.csv", index=False)
        ardent("fit", data=folder / "y.csv", latent_dims=2, inducing=14, standardize=True, tolerance=1e-8, out=self.run)
        (folder / "y.csv").unlink()
        p = self.p = params_of(self.run)
        K = self.kernel(p["inducing"]) + p["jitter"] * p["signal_var"] * np.eye(14)
        self.whiten = np.linalg.inv(np.linalg.cholesky(K)).T
        rows = [nodes(mean, var) for mean, var in zip(p["latent_mean"], p["latent_var"])]
        features = [(self.kernel(x) @ self.whiten, w) for x, w in rows]
        first, second = np.array([w @ f for f, w in features]), np.array([f.T * w @ f for f, w in features])
        y, seen = np.nan_to_num((self.Y - p["offset"]) / p["scale"]), ~np.isnan(self.Y)
        self.cov = np.linalg.inv(np.eye(14) + np.einsum("nd,nij->dij", seen, second) / p["noise_var"])
        self.weights = np.einsum("dij,jd->di", self.cov, first.T @ y) / p["noise_var"]

    def kernel(self, x):
        return self.p["signal_var"] * np.exp(-((x[:, None] - self.p["inducing"]) ** 2) @ self.p["ard"] / 2)

    def decode(self, x):
        """The function's mean and variance at known points, and the noise, in the data's units."""
        p, f = self.p, self.kernel(x) @ self.whiten
        var = p["signal_var"] - (f * f).sum(1)[:, None] + np.einsum("ni,dij,nj->nd", f, self.cov, f)
        return p["offset"] + p["scale"] * (f @ self.weights.T), p["scale"] ** 2 * var, p["scale"] ** 2 * p["noise_var"]

    def bound(self, y, mean, var):
        x, w = nodes(mean, var)
        f, doubt, noise = self.decode(x)
        likelihood = -np.nansum(np.log(2 * np.pi * noise) + ((y - f) ** 2 + doubt) / noise, axis=1) / 2
        return w @ likelihood - (mean**2 + var - np.log(var) - 1).sum() / 2

    def predict(self, Y, **options):
        ardent("predict", self.run, data=save_table("new", Y), out="out.h5", **options)
        return load("out.h5", "/")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return Fitted(tmp_path_factory.mktemp("fitted"))


@pytest.mark.parametrize("options", [{}, dict(simd="portable", ranks=3)])
def test_the_density_is_the_bound_at_its_maximum(fitted, rng, options):
    Y, _ = hide(rng, fitted.new[:8], 0.3)
    out = fitted.predict(Y, **options)
    for y, mean, var, density in zip(Y, out["latent_mean"], out["latent_var"], out["log_density"]):
        assert density == pytest.approx(fitted.bound(y, mean, var), abs=1e-4)
        for move in 0.05 * rng.normal(size=(6, 2, 2)):
            assert fitted.bound(y, mean + move[0] * np.sqrt(var), var * np.exp(move[1])) < density + 1e-4


def test_training_rows_come_back_where_they_were_fitted(fitted):
    out = fitted.predict(fitted.Y)
    near = (abs(out["latent_mean"] - fitted.p["latent_mean"]) < 0.1 * np.sqrt(fitted.p["latent_var"])).all(1)
    assert near.mean() > 0.95 and np.allclose(out["latent_var"][near], fitted.p["latent_var"][near], rtol=0.02)
    for n in np.flatnonzero(~near):
        assert out["log_density"][n] > fitted.bound(fitted.Y[n], fitted.p["latent_mean"][n], fitted.p["latent_var"][n])


def test_intervals_hold_what_they_claim(fitted, rng):
    Y, hidden = hide(rng, fitted.new, 0.3)
    out = fitted.predict(Y, ranks=2)
    error = abs(out["mean"] - fitted.new)
    assert 0.89 < (error < 1.96 * np.sqrt(out["var"]))[hidden].mean() < 0.985
    assert np.median((error / np.arange(1, D + 1))[hidden]) < 0.12 and (out["var"] > 0).all()


def test_an_empty_row_gets_the_prior(fitted):
    out = fitted.predict(np.vstack([np.full((2, D), np.nan), fitted.new[:1]]), ranks=2)
    x, w = nodes(0, 1, 80)
    f, doubt, noise = fitted.decode(x)
    assert (out["latent_mean"][:2] == 0).all() and (out["latent_var"][:2] == 1).all()
    assert (out["log_density"][:2] == 0).all() and np.allclose(out["mean"][:2], w @ f, rtol=1e-6)
    assert np.allclose(out["var"][:2], w @ (doubt + f**2) - (w @ f) ** 2 + noise, rtol=1e-4)


def test_latent_points_decode(fitted, rng):
    x = 2 * rng.normal(size=(150, 2))
    ardent("predict", fitted.run, latents=save_table("x", x), out="out.h5", ranks=2)
    f, doubt, noise = fitted.decode(x)
    assert np.allclose(load("out.h5", "mean"), f, rtol=1e-5) and np.allclose(load("out.h5", "var"), doubt + noise, 1e-4)
    assert "2 latent dimensions" in refusal("predict", fitted.run, latents=save_table("x", x[:, :1]), out="out.h5")


def test_a_wild_row_has_a_low_density_and_spoils_no_other(fitted):
    alone = fitted.predict(fitted.new[:5])
    out = fitted.predict(np.vstack([fitted.new[:5], np.full(D, 1e9), np.full(D, -1e99)]))
    assert np.allclose(out["log_density"][:5], alone["log_density"], atol=1e-4)
    assert (out["log_density"][5:] < -1e9).all() and np.isfinite(out["mean"]).all() and (out["var"] > 0).all()


def test_columns_are_matched_by_name_from_the_model_file_alone(fitted):
    plain = fitted.predict(fitted.new[:4])
    shutil.copy(fitted.run / "model.h5", "alone.h5")
    frame = pd.DataFrame(fitted.new[:4], columns=NAMES, index=list("wxyz"))
    frame[NAMES[::-1]].to_csv("turned.csv")
    ardent("predict", "alone.h5", data="turned.csv", out="named.h5")
    assert np.allclose(load("named.h5", "mean"), plain["mean"]) and list(load("named.h5", "names/rows")) == list("wxyz")
    frame.rename(columns={"gene3": "other"}).to_csv("lacking.csv")
    assert "'gene3'" in ardent("predict", fitted.run, data="lacking.csv", out="lacking.h5", ranks=2)
    gappy = fitted.predict(frame.assign(gene3=np.nan).to_numpy())
    assert np.allclose(load("lacking.h5", "mean"), gappy["mean"])
    frame.add_prefix("other ").to_csv("strange.csv")
    assert "gene3" in refusal("predict", fitted.run, data="strange.csv", out="out.h5")
    assert "6 columns" in refusal("predict", fitted.run, data=save_table("y", fitted.new[:, :6]), out="out.h5")


def test_one_model_a_class_classifies_whatever_each_one_s_scaling(rng):
    classes = [manifold(rng, 130, 5, 1) * spread for spread in (1, 1.5)]
    new = save_table("new", np.vstack([table[100:] for table in classes]))
    for k, table in enumerate(classes):
        ardent("fit", data=save_table("y", table[:100]), latent_dims=2, inducing=10, max_evals=200, out=f"run{k}",
               **[{}, dict(standardize=True)][k])
        ardent("predict", f"run{k}", data=new, out=f"{k}.h5")
    assert ((load("1.h5", "log_density") > load("0.h5", "log_density")) == np.repeat([0, 1], 30)).mean() > 0.95


@pytest.mark.parametrize("model", ["gplvm", "sparse-gp"])
def test_new_cells_in_a_column_that_the_fit_never_saw_change_nothing(rng, model):
    full = manifold(rng, 50, 4, 1) + 100
    gappy = np.where(np.arange(4) == 2, np.nan, full)
    inputs = dict(inputs=save_table("x", full[:, :1])) if model == "sparse-gp" else {}
    ardent("fit", model=model, data=save_table("y", gappy), inducing=8, max_evals=60, out="run", **inputs)
    for name, table in [("full", full), ("gappy", gappy)]:
        said = ardent("predict", "run", data=save_table("y", table), out=f"{name}.h5", **inputs)
        assert "no entry of column 3" in said
    assert all((load("full.h5", name) == load("gappy.h5", name)).all() for name in ("mean", "var", "log_density"))


@pytest.mark.parametrize("share", [0, 0.4])
def test_gauss_newton_leads_to_the_places_that_six_starts_find(fitted, rng, share):
    Y = hide(rng, fitted.new, share)[0]
    quick, thorough = (fitted.predict(Y, shortcuts=choice) for choice in ("on", "off"))
    short = thorough["log_density"] - quick["log_density"]
    same = abs(short) < 0.002
    assert same.mean() > 0.97 and short.mean() < 0.01
    assert np.quantile(abs(np.log(quick["var"] / thorough["var"]))[same], 0.99) < 0.03


def test_a_file_names_its_covariance(fitted):
    shutil.copy(fitted.run / "model.h5", "model.h5")
    pd.DataFrame(fitted.new[:3], columns=NAMES).to_csv("new.csv", index=False)
    ardent("predict", "model.h5", data="new.csv", out="named.h5")
    with h5py.File("model.h5", "r+") as model:
        assert model.pop("covariance_function")[()] == b"rbf"
    ardent("predict", "model.h5", data="new.csv", out="unnamed.h5")
    assert np.array_equal(load("named.h5", "mean"), load("unnamed.h5", "mean"))
    with h5py.File("model.h5", "r+") as model:
        model["covariance_function"] = np.bytes_("matern")
    assert "matern" in refusal("predict", "model.h5", data="new.csv", out="other.h5", ranks=2)
    pd.DataFrame(fitted.Y, columns=NAMES).to_csv("y.csv", index=False)
    assert "matern" in refusal("eval", "model.h5", data="y.csv", out="other.h5")
