"""New rows under a noise for each column, and under a robust model, against quadrature."""

import numpy as np
import pytest
from scipy import integrate, stats

from support.cases import hide
from support.noise import fit, flagged, of_wrong, signal, spoil
from support.program import ardent, load, params_of, save_table

D, M = 10, 14
SD = np.geomspace(0.08, 0.5, D)


def nodes(mean, var, count=24):
    x, w = np.polynomial.hermite_e.hermegauss(count)
    return mean + np.sqrt(var) * np.stack(np.meshgrid(x, x), -1).reshape(-1, 2), np.outer(w, w).ravel() / (2 * np.pi)


def predict(run, Y, **options):
    ardent("predict", run, data=save_table("new", Y), out="out.h5", **options)
    return load("out.h5", "/")


class Fitted:
    """A robust fit with column noise, and its q(u) worked out again. One column has gaps of its own."""

    def __init__(self, folder):
        rng = np.random.default_rng(5)
        F = 3 + 2 * signal(rng, 600, D)
        table = F + 2 * SD * rng.normal(size=F.shape) / np.sqrt(rng.gamma(4, 1 / 4, (600, 1)))
        Y, self.new, self.run = spoil(rng, table[:200], 20)[0], table[200:], folder / "run"
        Y[:20, 3], Y[30:40, 5:7] = np.nan, np.nan
        np.save(folder / "y.npy", Y)
        ardent("fit", data=folder / "y.npy", latent_dims=2, inducing=M, noise_model="column", robust=True,
               standardize=True, out=self.run)
        p, self.law = params_of(self.run), load(self.run / "model.h5", "robust")
        self.p, self.noise, self.signal = p, p["noise_var"] * p["column_noise"], p["signal_var"] * p["column_signal"]
        Y[flagged(self.run / "model.h5", Y.shape)] = load(self.run / "model.h5", "wrong_cells/expected")
        self.whiten = np.linalg.inv(np.linalg.cholesky(self.kernel(p["inducing"]) + p["jitter"] * np.eye(M))).T
        rows = [(self.kernel(x) @ self.whiten, w) for x, w in map(nodes, p["latent_mean"], p["latent_var"])]
        first, second = np.array([w @ f for f, w in rows]), np.array([f.T * w @ f for f, w in rows])
        beta = ~np.isnan(Y) * self.law["row_weight"][:, None] / self.noise
        self.cov = np.linalg.inv(np.eye(M) / self.signal[:, None, None] + np.einsum("nd,nij->dij", beta, second))
        self.weights = np.einsum("dij,jd->di", self.cov, first.T @ (beta * np.nan_to_num(self.scaled(Y))))

    def scaled(self, Y):
        return (Y - self.p["offset"]) / self.p["scale"]

    def kernel(self, x):
        return np.exp(-((x[:, None] - self.p["inducing"]) ** 2) @ self.p["ard"] / 2)

    def decode(self, x):
        """The functions' means and variances at known points, in scaled units."""
        f = self.kernel(x) @ self.whiten
        unreached = self.signal * (1 - (f * f).sum(1))[:, None]
        return f @ self.weights.T, unreached + np.einsum("ni,dij,nj->nd", f, self.cov, f)

    def bound(self, y, wrong, mean, var):
        right, (x, w) = ~np.isnan(y) & ~wrong, nodes(mean, var)
        f, doubt = self.decode(x)
        squares = (w @ ((self.scaled(y) - f) ** 2 + doubt) / self.noise)[right].sum()
        prior, t = stats.gamma(self.law["freedom"] / 2, scale=2 / self.law["freedom"]), np.geomspace(1e-5, 30, 3000)
        mixed = integrate.trapezoid(prior.pdf(t) * t ** (right.sum() / 2 + 1) * np.exp(-t * squares / 2), np.log(t))
        of_right = np.log1p(-self.law["share"]) - np.log(2 * np.pi * self.noise) / 2
        cells = np.where(wrong, of_wrong(self.law, self.p, y), of_right)
        return (np.log(mixed) + (cells - np.log(self.p["scale"]))[~np.isnan(y)].sum()
                - (mean**2 + var - np.log(var) - 1).sum() / 2)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return Fitted(tmp_path_factory.mktemp("fitted"))


def test_the_density_is_the_bound_at_its_maximum(fitted, rng):
    Y, _ = hide(rng, spoil(rng, fitted.new[:10], 20, 0.1)[0], 0.15)
    out, wrong = predict(fitted.run, Y, ranks=3), flagged("out.h5", Y.shape)
    assert wrong.any()
    for y, flags, mean, var, density in zip(Y, wrong, out["latent_mean"], out["latent_var"], out["log_density"]):
        assert density == pytest.approx(fitted.bound(y, flags, mean, var), abs=1e-3)
        for move in 0.05 * rng.normal(size=(4, 2, 2)):
            assert fitted.bound(y, flags, mean + move[0] * np.sqrt(var), var * np.exp(move[1])) < density + 1e-3


def test_known_points_and_the_prior(fitted, rng):
    x, scale, freedom = 1.5 * rng.normal(size=(100, 2)), fitted.p["scale"], fitted.law["freedom"]
    ardent("predict", fitted.run, latents=save_table("x", x), out="out.h5")
    f, doubt = fitted.decode(x)
    np.testing.assert_allclose(fitted.scaled(load("out.h5", "mean")), f, atol=1e-4)
    np.testing.assert_allclose(load("out.h5", "var"), scale**2 * (doubt + fitted.noise) * stats.t.var(freedom), 1e-3)
    x, w = nodes(0, 1, 60)
    f, doubt = fitted.decode(x)
    out = predict(fitted.run, np.r_[np.full((1, D), np.nan), fitted.new[:1]])
    np.testing.assert_allclose(out["var"][0], scale**2 * (w @ (f * f + doubt) - (w @ f) ** 2 + fitted.noise), 1e-3)


def test_wrong_cells_in_new_rows_are_found_and_move_nothing(fitted, rng):
    partial, hidden = hide(rng, fitted.new, 0.2)
    Y, wrong = spoil(rng, partial, rng.choice([15, 1e6], partial.shape), 0.03)
    unspoilt, out = predict(fitted.run, partial), predict(fitted.run, Y)
    flags, error = flagged("out.h5", Y.shape), (out["mean"] - fitted.new)[hidden]
    assert flags[wrong & ~hidden].mean() > 0.97 and flags[~wrong].sum() <= 8
    assert np.abs(error).mean() < 1.05 * np.abs(unspoilt["mean"] - fitted.new)[hidden].mean()
    assert 0.92 < (error**2 < 1.96**2 * out["var"][hidden]).mean() < 0.98
    ardent("export", "out.h5")
    assert len(open("out.outliers.csv").readlines()) == 1 + flags.sum()


def test_a_noisy_row_stays_with_its_own_class(rng):
    """A class with wide Gaussian noise would take it from a class with narrow."""
    shapes = signal(rng, 500, 30)
    narrow = shapes + 0.1 * rng.normal(size=shapes.shape) / np.sqrt(rng.gamma(2.5, 0.4, (500, 1)))
    wide = shapes + 0.3 * rng.choice([-1, 1], 30) + 0.5 * rng.normal(size=shapes.shape)
    new, taken = shapes[400:] + 0.35 * rng.normal(size=(100, 30)), []
    for options in ({}, dict(robust=True)):
        densities = []
        for k, Y in enumerate((narrow, wide)):
            fit(Y[:300], f"run{len(taken)}{k}", latent_dims=2, max_evals=120, **options)
            densities.append(predict(f"run{len(taken)}{k}", new)["log_density"])
        taken.append(np.mean(densities[1] > densities[0]))
    assert taken[0] > 0.9 and taken[1] < 0.5


def test_the_sparse_gps_density_is_students(rng):
    X = rng.normal(size=(200, 1))
    noise = 0.1 * rng.normal(size=(200, 3)) / np.sqrt(rng.gamma(3, 1 / 3, (200, 1)))
    Y, _ = spoil(rng, np.sin(X + [0, 1, 2]) + noise, 9)
    sources = dict(data=save_table("y", Y), inputs=save_table("x", X))
    ardent("fit", model="sparse-gp", robust=True, inducing=10, out="run", **sources)
    ardent("predict", "run", out="out.h5", ranks=2, **sources)
    out, law, wrong = load("out.h5", "/"), load("run/model.h5", "robust"), flagged("out.h5", Y.shape)
    scale = out["var"] / stats.t.var(law["freedom"])
    expected = [stats.multivariate_t.logpdf(y[ok], mean[ok], np.diag(var[ok]), law["freedom"])
                for y, mean, var, ok in zip(Y, out["mean"], scale, ~wrong)]
    others = np.where(wrong, of_wrong(law, params_of("run"), Y), np.log1p(-law["share"])).sum(1)
    assert wrong.any()
    np.testing.assert_allclose(out["log_density"], expected + others, atol=1e-8)
