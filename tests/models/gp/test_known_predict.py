"""New rows of a model with covariates or a prior mean."""

import numpy as np
import pytest

from support.cases import hide, manifold
from support.program import ardent, load, params_of, refusal, save_table
from test_known_fit import course, save_columns


def coverage(path, Y, cells):
    return np.mean((abs(Y - load(path, "mean")) < 1.96 * np.sqrt(load(path, "var")))[cells])


def test_with_a_point_for_each_row_the_sparse_gp_is_the_exact_one_for_new_levels_too(rng):
    x, depth = np.linspace(-2, 2, 30)[rng.permutation(30)], 500 + 100 * rng.normal(size=30)
    batch = np.array([*rng.choice(["01", "2", "x"], 24), "01", "2", "2", "01", "7", "7"])
    y = np.sin(2 * x) + depth / 200 + (batch == "2") - (batch == "x") + 0.1 * rng.normal(size=30)
    for name, rows in (("old.csv", slice(24)), ("new.csv", slice(24, None))):
        save_columns(name, y=y[rows], x=x[rows], batch=batch[rows], depth=depth[rows])
    ardent("fit", model="sparse-gp", data="old.csv:y", inputs="old.csv:x", covariates="old.csv:batch,depth",
           codes="batch", inducing=24, out="run")
    said = ardent("predict", "run", inputs="new.csv:x", covariates="new.csv:depth,batch", out="p.h5", ranks=2)
    assert "2 rows have a level of 'batch' that the fit has not seen ('7' first)" in said
    p = params_of("run")
    C = np.c_[depth, batch[:, None] == ["01", "2", "x", "7"]] - np.r_[p["covariate_offset"], 0]
    K = np.exp(-p["ard"] * (x[:, None] - x) ** 2 / 2) + C * np.r_[p["covariate_var"], p["covariate_var"][-1]] @ C.T
    K = p["signal_var"] * K + p["noise_var"] * np.eye(30)
    gain = np.linalg.solve(K[:24, :24], K[:24, 24:]).T
    assert load("p.h5", "mean")[:, 0] == pytest.approx(p["offset"] + gain @ (y[:24] - p["offset"]), abs=2e-3)
    assert load("p.h5", "var")[:, 0] == pytest.approx(np.diag(K[24:, 24:] - gain @ K[:24, 24:]), rel=0.02)
    assert "has not seen" not in ardent("predict", "run", inputs="old.csv:x", covariates="old.csv:batch,depth",
                                        out="o.h5")
    assert "needs them" in refusal("predict", "run", inputs="new.csv:x", out="no.h5")
    assert "'batch=01'" in refusal("predict", "run", inputs="new.csv:x", covariates="new.csv:depth", out="no.h5")


@pytest.mark.parametrize("options", [{}, dict(noise_model="column", robust=True)], ids=str)
def test_hidden_cells_are_filled_with_their_batch_and_a_new_batch_gets_wide_intervals(rng, options):
    batch = np.r_[rng.integers(5, size=360), 5 + np.arange(60) // 3]
    Y = manifold(rng, 420, 16, 2, noise=0.1) + 0.7 * rng.normal(size=(25, 16))[batch]
    names = np.char.add("b", batch.astype(str))
    ardent("fit", data=save_table("y", Y[:240]), covariates=save_columns("c.csv", batch=names[:240]), latent_dims=2,
           inducing=25, out="run", **options)
    shown, hidden = hide(rng, Y[240:], 0.3)
    shown[:2] = np.nan
    ardent("predict", "run", data=save_table("new", shown), covariates=save_columns("n.csv", batch=names[240:]),
           out="p.h5", ranks=2)
    is_old = (batch[240:] < 5)[:, None] & (np.arange(180) >= 2)[:, None]
    assert np.median(abs(load("p.h5", "mean") - Y[240:])[hidden & is_old]) < 0.13
    assert 0.9 < coverage("p.h5", Y[240:], hidden & is_old) < 0.99
    assert 0.88 < coverage("p.h5", Y[240:], hidden & (batch[240:] >= 5)[:, None]) < 0.995
    effects = load("run/model.h5", "covariates/effects")[:, batch[240:242]]
    assert np.subtract(*load("p.h5", "mean")[:2]) == pytest.approx(np.subtract(*effects.T), abs=1e-8)


def test_training_rows_come_back_to_their_places_with_their_share_of_the_bound(rng):
    Y, hour, coarse = course(rng, 24, N=80)
    depth = rng.normal(size=80)
    coarse[::5] = np.nan
    save_columns("k.csv", seconds=3600 * coarse, depth=depth)
    sources = dict(data=save_table("y", Y + np.outer(depth, rng.normal(size=16))), covariates="k.csv:depth")
    ardent("fit", prior_mean="k.csv:seconds", latent_dims=1, inducing=15, tolerance=1e-9, out="run", **sources)
    ardent("predict", "run", prior_mean="k.csv:seconds", out="p.h5", **sources)
    p = params_of("run")
    assert (abs(load("p.h5", "latent_mean") - p["latent_mean"]) < 0.05 * np.sqrt(p["latent_var"])).all()
    assert load("p.h5", "latent_var") == pytest.approx(p["latent_var"], rel=0.02)
    assert 0 < load("p.h5", "log_density").sum() - load("run/model.h5", "objective") < 16 * 16 * 4  # q(u)'s KL
    ardent("predict", "run", out="untold.h5", **sources)
    assert np.median(abs(load("untold.h5", "latent_mean") - p["latent_mean"])) < 360


def test_a_row_with_no_cells_is_its_prior(rng):
    Y, _, coarse = course(rng, 48, N=60, D=5)
    ardent("fit", data=save_table("y", Y), prior_mean=save_table("g", coarse[:, None]), prior_sd=3, latent_dims=1,
           inducing=10, out="run")
    ardent("predict", "run", data=save_table("none", np.full((2, 5), np.nan)),
           prior_mean=save_table("h", np.array([[20], [np.nan]])), out="p.h5")
    assert load("p.h5", "latent_mean")[:, 0] == pytest.approx([20, coarse.mean()])
    assert load("p.h5", "latent_var")[:, 0] == pytest.approx([9, 9 + coarse.var()])
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    ardent("predict", "run", latents=save_table("x", 20 + 3 * nodes[:, None]), out="nodes.h5")
    mean, var, weights = load("nodes.h5", "mean"), load("nodes.h5", "var"), weights / weights.sum()
    assert load("p.h5", "mean")[0] == pytest.approx(weights @ mean, abs=1e-6)
    assert load("p.h5", "var")[0] == pytest.approx(weights @ (var + mean**2) - (weights @ mean) ** 2, rel=1e-4)


def test_an_exported_embedding_decodes_as_its_latents_and_headings_count(rng):
    Y, _, coarse = course(rng, 24, N=60, D=8)
    ardent("fit", data=save_table("y", Y), prior_mean=save_table("g", coarse[:, None]), latent_dims=2, inducing=10,
           max_evals=30, out="run")
    ardent("export", "run")
    mu, active = params_of("run")["latent_mean"], load("run/model.h5", "active")
    for source, points in (("run/embedding.csv", mu * active), ("run/latents.csv", mu),
                           ("run/latent_mean.csv:latent_2,latent_1", mu)):
        ardent("predict", "run", latents=source, out="named.h5", ranks=2)
        ardent("predict", "run", latents=save_table("x", points), out="placed.h5")
        assert load("named.h5", "mean") == pytest.approx(load("placed.h5", "mean"), abs=1e-9), source
    assert "lacks dimension_1" in refusal("predict", "run", latents=save_columns("e.csv", dimension_2=[1], b=[2]),
                                          out="no.h5")
    assert "goes without --covariates" in refusal("predict", "run", latents="x.h5", covariates="g.h5", out="no.h5")


def test_codes_keep_their_spelling_and_few_levels_give_no_prior_to_trust(rng):
    sources = dict(inputs=save_table("x", rng.normal(size=(24, 1))), covariates="c.csv")
    save_columns("c.csv", group=["1.1", "1.10", "0.1", "2"] * 6)
    ardent("fit", model="sparse-gp", data=save_table("y", rng.normal(size=(24, 1))), codes="group", inducing=3,
           max_evals=2, out="run", **sources)
    assert list(load("run/model.h5", "names/covariates")) == ["group=0.1", "group=1.1", "group=1.10", "group=2"]
    save_columns("c.csv", group=["1.1", "1.10", "0.1", "2.0"] * 5 + ["ctl"] * 4)
    said = ardent("predict", "run", out="p.h5", ranks=2, **sources)
    assert "4 rows have a level" in said and "from 4 levels: the intervals may be far too narrow" in said
