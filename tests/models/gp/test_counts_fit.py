"""Fits of counts, against the truth that made them."""

import numpy as np
import pytest

from support.cases import hide, sequenced, smooth
from support.fits import assert_same_fit
from support.program import ardent, load, params_of, save_table
from support.sheets import save_sparse

SMALL = dict(latent_dims=4, inducing=15, plain=False)


def size(run="run"):
    return int(load(f"{run}/model.h5", "active").sum())


def test_size_depth_and_dispersion_are_found_and_eval_agrees(rng):
    depth, theta = 0.6 * rng.normal(size=(300, 1)), np.repeat([2.0, 20], 20)
    mean = np.exp(2.5 + depth + 0.7 * smooth(rng, rng.normal(size=(300, 2)), 40))
    data = save_table("y", hide(rng, rng.poisson(mean * rng.gamma(theta, 1 / theta, mean.shape)), 0.1)[0])
    ardent("fit", data=data, out="run", **SMALL)
    p = params_of("run")
    assert size() == 2 and np.corrcoef(p["log_depth"], depth[:, 0])[0, 1] > 0.95
    assert np.median(p["dispersion"].reshape(2, 20), axis=1) == pytest.approx([2, 20], rel=0.3)
    ardent("eval", "run/model.h5", data=data, out="eval.h5", ranks=3)
    assert load("eval.h5", "objective") == pytest.approx(load("run/model.h5", "objective"), rel=1e-9)


def test_independent_counts_have_no_size(rng):
    ardent("fit", data=save_table("y", sequenced(rng, 200, 30, 0)), out="run", **SMALL)
    assert size() == 0


def test_empty_rows_and_columns_and_millions_fit(rng):
    Y = sequenced(rng, 120, 40, 1, level=13)
    Y[5] = Y[:, 3] = 0
    Y[7] = Y[:, 9] = np.nan
    ardent("fit", data=save_table("y", Y), likelihood="negative-binomial", out="run", max_evals=120, **SMALL)
    p = params_of("run")
    assert all(np.isfinite(value).all() for name, value in p.items() if name != "likelihood")
    assert p["log_depth"][5] < -8 and abs(p["log_depth"][7]) < 0.5 and p["offset"][3] < 0
    assert np.abs(np.delete(p["log_depth"], 5)).max() < 3


def test_a_sparse_table_gives_the_dense_ones_objective_on_any_ranks(rng):
    Y, found = sequenced(rng, 150, 300, 2, level=-3.5), []
    for k, (data, ranks) in enumerate([(save_table("y", Y), 1), (save_sparse(Y), 3)]):
        ardent("fit", data=data, likelihood="poisson", out=f"run{k}", ranks=ranks, max_evals=4, shortcuts=False,
               **SMALL)
        found.append(load(f"run{k}/model.h5", "objective"))
    assert found[0] == pytest.approx(found[1], rel=1e-7)


def test_a_resume_across_new_references_keeps_the_bits(rng):
    Y = hide(rng, sequenced(rng, 100, 20, 2, level=1), 0.05)[0]
    options = dict(data=save_table("y", Y), covariates=save_table("c", rng.normal(size=(100, 1))), latent_dims=3,
                   view=f"b={save_table('b', np.log1p(Y[:, :4]) + rng.normal(size=(100, 4)))}", inducing=8, ranks=2,
                   plain=False)
    ardent("fit", out="whole", **options)
    assert load("whole/model.h5", "run/evaluations") > 60 and load("whole/model.h5", "settings/robust") == "on"
    for stop in (20, 40, 5000):
        ardent("fit", out="run", resume=True, max_evals=stop, **options)
    assert_same_fit("whole", "run")


@pytest.mark.plain
def test_drafts_on_a_sample_hand_over_latents_and_depths(rng):
    depth = 0.5 * rng.normal(size=(9000, 1))
    Y = rng.poisson(np.exp(0.5 + depth + smooth(rng, rng.normal(size=(9000, 2)), 60)))
    ardent("fit", data=save_table("y", Y), out="run", ranks=2, **dict(SMALL, inducing=40))
    rows = load("run/model.h5", "trace/rows")
    assert rows[0] < rows[-1] == 9000 and size() == 2
    assert np.corrcoef(params_of("run")["log_depth"], depth[:, 0])[0, 1] > 0.95
