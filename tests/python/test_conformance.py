"""The estimators behave as scikit-learn's do."""

import inspect
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from ardent import GPLVM, LinearNetwork, SparseGP, load
from support.cases import manifold, network, smooth
from support.program import ardent

OWN = {"layer", "use_rep", "use_raw", "ranks"}


@estimator_checks.parametrize_with_checks([GPLVM(latent_dims=2, inducing=6, max_evals=30),
                                           SparseGP(inducing=15, max_evals=60)])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", ["check_no_attributes_set_in_init", "check_parameters_default_constructible",
                                   "check_do_not_raise_errors_in_init_or_set_params", "check_get_params_invariance",
                                   "check_set_params", "check_estimators_unfitted", "check_mixin_order",
                                   "check_valid_tag_types", "check_requires_y_none"])
def test_the_checks_that_need_no_fit_on_the_linear_network(check):
    """The others give it a y that is not as wide as X, which is no recording."""
    getattr(estimator_checks, check)("LinearNetwork", LinearNetwork())


@pytest.mark.parametrize("cls, model", [(GPLVM, "gplvm"), (SparseGP, "sparse-gp"), (LinearNetwork, "linear")])
def test_the_parameters_are_the_commands_options(cls, model):
    helped = re.findall(r"^  --([a-z-]+).*\n.*?(?:\(default (\S+)\))?(?: \[(.*)\])?$", ardent("fit", "--help"), re.M)
    options = {name.replace("-", "_"): default for name, default, models in helped
               if not models or model in models.split(", ")}
    parameters = cls().get_params()
    assert set(parameters) == set(options) - {"model", "data", "inputs", "progress_every"} | OWN
    assert list(inspect.signature(cls).parameters)[-1] == "ranks" and "max_evals : default=5000" in cls.__doc__
    assert [parameters[name] for name in ("max_evals", "tolerance", "noise_model")] == [5000, 1e-6, None]


@pytest.mark.parametrize("wrong, right", [("n_components", "latent_dims"), ("random_state", "seed"), ("views", "view")])
def test_an_unknown_option_names_the_real_one(wrong, right):
    with pytest.raises(TypeError, match=f"GPLVM takes no '{wrong}'; did you mean '{right}'"):
        GPLVM(**{wrong: 2})


def test_a_pipeline_recovers_the_hidden_coordinate(rng):
    hidden = rng.normal(size=(160, 1))
    Y = pd.DataFrame(smooth(rng, hidden, 9) + 0.03 * rng.normal(size=(160, 9))).add_prefix("y")
    steps = make_pipeline(StandardScaler(), GPLVM(latent_dims=2, inducing=12), LinearRegression())
    steps.set_output(transform="pandas").fit(Y[:120], hidden[:120, 0])
    assert steps.score(Y[120:], hidden[120:, 0]) > 0.9
    assert list(steps[:-1].get_feature_names_out()) == list(steps[-1].feature_names_in_)


def test_set_output_chooses_the_kind_of_result(samples):
    model = GPLVM(latent_dims=1, inducing=5, max_evals=5)
    frame = model.fit_transform(samples)
    assert frame.index.equals(samples.index)
    with config_context(transform_output="polars"):
        assert isinstance(model.transform(samples), pl.DataFrame)
    for choice, kind in (("default", np.ndarray), ("pandas", pd.DataFrame), ("polars", pl.DataFrame)):
        placed = clone(model.set_output(transform=choice)).fit_transform(samples)
        assert type(placed) is kind and (np.asarray(placed) == frame.to_numpy()).all()
    assert type(model.set_output(transform="default").set_params(time="rows").fit_transform(samples)) is np.ndarray


def test_regressors_of_regressors(samples):
    X, y, gp = samples[["hour"]], samples.hour.map(lambda hour: np.sin(hour / 5)), SparseGP(inducing=8, max_evals=40)
    for outer in (TransformedTargetRegressor(gp, transformer=StandardScaler()), StackingRegressor([("gp", gp)], cv=2)):
        assert outer.fit(X, y).score(X, y) > 0.95


def test_the_score_is_scikit_learns_on_the_prepared_scale(samples, rng):
    X, y = samples[["hour"]], (samples[["g0", "g1"]] + 3) ** 2 * [1, 100]
    model, weights = SparseGP(inducing=6, max_evals=30, preprocess="sqrt").fit(X, y), rng.random(90)
    mean, roots = model.predict(X), np.sqrt(y.to_numpy())
    assert model.score(X, y.iloc[:, ::-1], weights) == pytest.approx(r2_score(roots, mean, sample_weight=weights))
    assert model.score(X, y.assign(g0=y.g0[30:])) == pytest.approx(
        (r2_score(roots[30:, 0], mean[30:, 0]) + r2_score(roots[:, 1], mean[:, 1])) / 2)


@pytest.mark.parametrize("columns, shape", [("g0", (90,)), (["g0"], (90, 1)), (["g0", "g1"], (90, 2))])
def test_predictions_have_the_shape_of_y_however_the_model_was_kept(samples, columns, shape):
    model = SparseGP(inducing=4, max_evals=3).fit(samples[["hour"]], samples[columns])
    model.save("kept")
    for kept in (model, load("kept"), pickle.loads(pickle.dumps(model))):
        assert [part.shape for part in kept.predict(samples[["hour"]], return_std=True)] == [shape, shape]


@pytest.mark.parametrize("cls, name", [(GPLVM, "robust"), (SparseGP, "robust"), (LinearNetwork, "offsets")])
def test_a_part_is_on_unless_it_is_turned_off(rng, cls, name):
    Y, X, _ = network(rng, 60, 5, 1, 2)
    for given, recorded in (({}, "on"), ({name: False}, "off"), ({name: np.True_}, "on")):
        clone(cls(max_evals=3, out=(out := f"run{len(given)}{recorded}"), **given)).fit(X, Y)
        assert load(out).arrays_[f"settings/{name}"] == recorded and getattr(load(out), name) is (recorded == "on")


def test_a_grid_search_in_other_processes_finds_the_size(rng):
    search = GridSearchCV(GPLVM(inducing=15), dict(latent_dims=np.array([1, 2])), cv=2, n_jobs=2)
    assert search.fit(manifold(rng, 160, 9, 2)).best_params_ == dict(latent_dims=2)


def test_columns_by_name_follow_their_rows_through_folds(samples):
    """The batch is most of what the hour leaves."""
    def scores(**options):
        X, y = samples[["hour", "batch"]], samples.filter(like="g")
        return cross_val_score(SparseGP(inducing=8, **options), X, y, cv=3)

    assert scores(covariates="batch").min() > 0.97 > 0.9 > scores().max()


def test_the_linear_network_in_a_grid_search_and_a_pickle(rng):
    Y, X, _ = network(rng, 300, 10, 2, 4)
    search = GridSearchCV(LinearNetwork(hidden=3), dict(factors=[1, 5]), cv=2).fit(X, Y)
    assert search.best_params_ == dict(factors=5)
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()


def test_a_pickle_needs_no_folder_and_outlives_a_new_option(rng, scratch):
    Y = manifold(rng, 50, 5, 1)
    model = GPLVM(latent_dims=2, inducing=6, max_evals=20, out="run").fit(Y)
    placed = model.transform(Y)
    del model.shortcuts
    kept = pickle.dumps(model)
    (scratch / "run").rename("gone")
    assert (pickle.loads(kept).transform(Y) == placed).all() and pickle.loads(kept).shortcuts is True
    with pytest.raises(NotFittedError):
        clone(model).embedding_


def test_a_subclass_may_have_options_of_its_own(rng):
    class Small(GPLVM):
        def __init__(self, latent_dims=1, note="mine"):
            super().__init__(latent_dims=latent_dims, inducing=4, max_evals=5)
            self.note = note

    model = clone(Small(latent_dims=2)).fit(manifold(rng, 30, 4, 1))
    assert model.arrays_["params/inducing"].shape == (4, 2)
