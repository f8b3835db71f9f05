"""The dimensions have one order and one numbering, in the file and in all that is shown of it."""

import re
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

from support import pages
from support.cases import processes, smooth
from support.program import PROJECT, ardent, load, params_of, save_table
from support.results import fitted_at


def axis_titles(body):
    return [int(number) for number in re.findall(r"latent dimension (\d+)", pages.words(pages.figure(body, "latents")))]


def bar_numbers(body):
    """Of each view's relevances."""
    return [[int(name.split()[-1]) for name in pages.bars(figure.find(".//svg"))]
            for figure in body.iter("figure") if figure.get("id").endswith("relevance")]


def bent_and_straight(rng, X, columns):
    """The start ranks dimensions by their variance, and ARD weights by their bends."""
    return (2 * X[:, :1] * rng.normal(size=columns) + 2 * np.sin(2 * X[:, 1:2] + np.arange(columns)) +
            0.05 * rng.normal(size=(len(X), columns)))


@pytest.mark.parametrize("parts", ["time", "views", "guide views time"])
def test_a_file_holds_its_dimensions_in_the_order_that_is_shown(rng, parts):
    X = processes(rng, np.ones(120), [2, 6, 4, 9])
    tables = dict(data=save_table("y", bent_and_straight(rng, X, 8)))
    if "views" in parts:
        tables["view"] = "b=" + save_table("b", smooth(rng, X[:, 2:3], 5) + 0.05 * rng.normal(size=(120, 5)))
    if "time" in parts:
        tables["time"] = "rows"
    guided = int("guide" in parts)
    if guided:
        tables["prior_mean"] = save_table("g", X[:, :1])
    ardent("fit", latent_dims=5, inducing=15, max_evals=150, out="run", ranks=1 + guided, **tables,
           **dict(prior_sd=0.3) if guided else {})
    p, fit = params_of("run"), load("run/model.h5", "/")
    used = fit["active"].sum()
    assert used >= 2 and list(fit["embedding_dims"]) == list(np.flatnonzero(fit["active"])) == list(range(used))
    weights = fit.get("embedding_weights", p["ard"])
    assert np.all(np.diff((weights * (p["latent_mean"].var(0) + p["latent_var"].mean(0)))[guided:used]) < 0)
    assert np.array_equal(fit["embedding"], (p["latent_mean"] * np.sqrt(weights))[:, :used])

    # It is still the model that was fitted, and each view's slopes are those of its own functions.
    ardent("eval", "run", out="e.h5", **tables)
    assert load("e.h5", "objective") == pytest.approx(fit["objective"], rel=1e-8)
    mean, steps = p["latent_mean"], 1e-4 * np.eye(5)
    ardent("predict", "run", out="p.h5",
           latents=save_table("x", np.vstack([mean, *(mean + steps[:, None]), *(mean - steps[:, None])])))
    for view in ["", "views/b/"][:1 + ("views" in parts)]:
        at, ahead, behind = np.split(load("p.h5", f"{view}mean").reshape(11, 120, -1), [1, 6])
        slopes = load("run/model.h5", f"{view}slopes")
        np.testing.assert_allclose(slopes["mean"], (ahead - behind).mean(1).T / 2e-4, atol=1e-4)
        lines = [np.polyfit(mean[:, q], at[0], 1)[0] for q in range(used)]
        np.testing.assert_allclose(slopes["trend"][:, :used], np.transpose(lines), atol=1e-6)
    np.testing.assert_allclose(load("p.h5", "mean")[:120], fitted_at("run", mean), atol=1e-6)
    assert np.array_equal(np.sort(load("run/model.h5", "posterior/anchors"), 0), np.sort(mean, 0))
    if "views" in parts:
        private = fit["share_by_view"][1].argmax()
        assert private == np.abs(load("run/model.h5", "views/b/slopes/rms")).sum(0).argmax()
        assert fit["active_by_view"][1, private] == 1 and not fit["active_by_view"][:, used:].any()
    if "time" in parts:
        divergence = load("run/model.h5", "time/divergence")
        assert divergence[guided:used].min() > divergence[used:].max(initial=0)

    rows = [line.split() for line in load("run/model.h5", "summary/table").splitlines()[1:6]]
    np.testing.assert_allclose([float(row[1]) for row in rows], weights, rtol=0.01)
    body = pages.report()
    assert bar_numbers(body) == [[1, 2, 3, 4, 5]] * (1 + ("views" in parts))
    assert guided or axis_titles(body)[:2] == [2, 1]  # up, then across
    ardent("export", "run")
    assert list(pd.read_csv("run/embedding.csv", index_col=0))[:used] == [f"dimension_{q + 1}" for q in range(used)]


def test_a_released_file_keeps_its_numbers_and_is_drawn_in_the_order_of_its_embedding():
    shutil.copytree(PROJECT / "tests/formats/v2/gplvm.series", "run")
    with h5py.File("run/model.h5", "a") as file:
        file["embedding_dims"][:] = [2, 0, 1]
    body = pages.report()
    assert bar_numbers(body) == [[3, 1, 2]] * 2 and axis_titles(body)[:2] == [1, 3]
