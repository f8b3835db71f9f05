"""What the summary, the report and the export say of counts."""

import re

import numpy as np
import pandas
import pytest
from scipy.special import xlogy

from support.count_tables import draw
from support.pages import figure, report, words
from support.program import ardent, load, save_table

SMALL = dict(inducing=8, max_evals=80, plain=False)


def percent(text, before):
    return float(re.search(before + r" ([\d.]+)%", text)[1]) / 100


def test_fold_changes_depths_and_dispersions_are_the_true_ones(rng):
    N, D = 300, 24
    x, log_depth, change = rng.normal(size=N), 0.5 * rng.normal(size=N), np.zeros(D)
    change[:6], level = [1.2, -1.2, 0.8, -0.8, 0.4, -0.4], np.r_[0.5, 0.5, np.full(D - 2, 3)]
    theta = np.where(np.arange(D) == 20, 1, 15)
    Y = draw(rng, np.exp(level + log_depth[:, None] + np.outer(x, change)), theta)
    said = ardent("fit", data=save_table("y", Y), latent_dims=1, out="run", **SMALL)
    ardent("export", "run")
    slopes = pandas.read_csv("run/slopes_trend.csv", index_col=0).values[:, 0]
    np.testing.assert_allclose(slopes * np.sign(slopes[0]), change, atol=0.2)
    leaders = re.findall(r"[-+]column (\d+)", said.split("by log fold change")[1])
    assert set(leaders[:2]) == {"1", "2"}, "the largest changes lead, although their counts are small"
    assert "least in column 21" in said and "variance of" not in said
    assert float(re.search(r"by a factor of ([\d.]+\d)", said)[1]) == pytest.approx(np.exp(0.5), rel=0.1)
    assert np.corrcoef(pandas.read_csv("run/depths.csv").iloc[:, 1], log_depth)[0, 1] > 0.95
    assert pandas.read_csv("run/dispersion.csv").iloc[20, 1] == pytest.approx(1, rel=0.3)
    body = report()
    assert "deviance explained" in words(figure(body, "explained")) and figure(body, "dispersion") is not None
    assert "log fold change" in words(figure(body, "leading-columns")) and figure(body, "column-noises") is None


def test_counts_are_not_screened_for_extreme_values(rng):
    Y = draw(rng, np.full((100, 6), 8.0))
    Y[9, 4] = 987654
    options = dict(data=save_table("y", Y), latent_dims=1, **{**SMALL, "max_evals": 1})
    assert "987654" in ardent("fit", robust=False, out="gaussian", **options)
    assert "987654" not in ardent("fit", likelihood="negative-binomial", out="counts", **options)


def test_a_regression_on_rare_counts_is_shown_as_counts(rng):
    X, group = rng.normal(size=(3000, 2)), rng.integers(2, size=3000)
    mean = np.exp(-3.5 + 0.6 * X[:, :1] * [1, -1, 1] + 0.8 * group[:, None])
    Y = draw(rng, mean)
    said = ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), likelihood="poisson",
                  covariates=save_table("c", group[:, None]), out="run", **SMALL)
    assert list(load("run/model.h5", "active")) == [1, 0]
    fitted = load("run/training_rows.h5", "shown/fitted")
    assert fitted.min() > 0 and np.median(np.abs(np.log(fitted / mean))) < 0.2

    def deviance(guess):
        return 2 * np.sum(xlogy(Y, Y / guess) - Y + guess)

    by_group = np.array([Y[group == k].mean(0) for k in (0, 1)])[group]
    assert percent(said, "fit explains") == pytest.approx(1 - deviance(fitted) / deviance(Y.mean(0)), abs=0.002)
    assert percent(said, "explain about") == pytest.approx(1 - deviance(by_group) / deviance(Y.mean(0)), rel=0.3)
    assert "deviance explained" in words(figure(report(), "predicted"))


@pytest.mark.parametrize("theta, warns", [(None, False), (2, True)])
def test_poisson_is_doubted_where_the_counts_vary_more(rng, theta, warns):
    said = ardent("fit", data=save_table("y", draw(rng, np.full((100, 20), 8.0), theta)), likelihood="poisson",
                  latent_dims=1, out="run", **{**SMALL, "max_evals": 20})
    assert ("Use --likelihood negative-binomial" in said) == warns
