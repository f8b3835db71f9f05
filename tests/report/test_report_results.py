"""The figures that carry a GP model's result, their colours, and the files that they are saved as."""

import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from urllib.parse import unquote

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from support.cases import manifold
from support.pages import axis, centres, figure, legend, number, of_class, points, report, words
from support.program import PROJECT, ardent, load, params_of, refusal, save_table
from support.results import fitted_at, gplvm_arrays, linear_arrays, ranking_arrays, save, save_sweep, texts

GREY = "#b4b9c0"


def rgb(mark):
    return np.array(list(bytes.fromhex(mark.get("fill")[1:])))


def values_by_colour(body):
    """Each point's value, as a reader would find it on the colour bar, by row. NaN for grey."""
    bar = of_class(figure(body, "latents"), "colour-bar")[0]
    shades, ticks = bar.findall("rect"), of_class(bar, "level")
    value_at = np.poly1d(np.polyfit([float(t.get("y")) - 4 for t in ticks], [number(t.text) for t in ticks], 1))
    heights = np.array([float(shade.get("y")) for shade in shades]) + float(shades[-1].get("height")) / 2
    colours = np.array([rgb(shade) for shade in shades])
    return pd.Series({row: np.nan if mark.get("fill") == GREY else
                      value_at(heights[np.abs(colours - rgb(mark)).sum(1).argmin()])
                      for row, mark in points(body).items()}).sort_index()


def assert_coloured_by(body, values):
    shown = values_by_colour(body)
    values = values[shown.index]
    ends = np.sort(values[~np.isnan(values)])[np.array([1, -1]) * (np.isfinite(values).sum() // 100) - [0, 1]]
    np.testing.assert_allclose(shown, values.clip(*ends), atol=0.02 * np.ptp(ends))


def save_labelled(rng, **labels):
    rows = len(next(iter(labels.values())))
    save("run/model.h5", "gplvm", gplvm_arrays(rng, N=rows) | {
        "names/label_columns": texts(list(labels)), "names/labels": texts(list(zip(*labels.values())))})


def test_a_data_column_colours_by_its_observed_values_and_leads_its_dimension(rng):
    x = rng.normal(size=(120, 1))
    table = pd.DataFrame(x * [1, -3, 0, 2] + 0.2 * rng.normal(size=(120, 4)), columns=["a", "NKG7", "NKG2", "<d>"])
    table.loc[:4, "NKG7"] = np.nan
    table.to_csv("y.csv", index=False)
    ardent("fit", data="y.csv", latent_dims=1, inducing=6, max_evals=60, out="run", ranks=3)
    Path("y.csv").unlink()
    body = report(label="NKG7")
    assert_coloured_by(body, table["NKG7"].values)
    assert legend(body) == ["no value"] and of_class(body, "note")[0].text == "observed"

    chart, slopes = figure(body, "leading-columns"), load("run/model.h5", "slopes")
    assert [name.text for name in of_class(chart, "name")] == ["NKG7", "<d>", "a"]
    rises = np.corrcoef(x[:, 0], params_of("run")["latent_mean"][:, 0])[0, 1] > 0
    assert [sign.text for sign in of_class(chart, "sign")] == list("−++" if rises else "+−−")
    for kind, name in (("pale", "rms"), ("solid", "trend")):
        ends = [float(bar.get("x")) + float(bar.get("width")) for bar in of_class(chart, kind)[:3]]
        lengths = np.abs(slopes[name][:, 0]) / slopes["noise_sd"]
        assert axis(chart, "x")(ends) == pytest.approx(lengths[[1, 3, 0]], abs=0.05)

    assert "'NKG7', 'NKG2'" in refusal("report", "run", label="nkg7", ranks=2)


def test_the_cells_of_a_long_sparse_table_are_those_of_the_rows_drawn(rng):
    counts = sparse.csr_matrix(rng.poisson(np.exp(manifold(rng, 4500, 6, 1))).astype(float))
    with h5py.File("y.h5ad", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(counts, part)
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": counts.shape})
    ardent("fit", data="y.h5ad", preprocess="sqrt", top_columns=6, latent_dims=1, inducing=4, max_evals=3, out="run",
           ranks=2)
    body = report(label="column 3")
    assert_coloured_by(body, np.sqrt(counts.toarray()[:, 2]))
    assert of_class(body, "note")[0].text == "observed, sqrt" and len(points(body)) == 4000
    assert "--drop NAME" in ardent("report", "run", label="CD4", status=2)
    with h5py.File("run/training_rows.h5", "a") as file:
        file["shown/rows"][7] = 4500
    assert "/shown/rows" in refusal("report", "run")


def test_a_released_model_is_coloured_by_fitted_values_and_says_so():
    shutil.copytree(PROJECT / "tests/formats/v1/gplvm", "run")
    body = report(label="column 2")
    assert_coloured_by(body, fitted_at("run", params_of("run")["latent_mean"])[:, 1])
    assert of_class(body, "note")[0].text == "fitted" and figure(body, "leading-columns") is not None


def test_numbers_get_a_bar_and_text_stays_the_default(rng):
    depth = np.r_[rng.normal(size=198), 1e6, np.nan]
    cells = ["" if np.isnan(value) else repr(float(value)) for value in depth]
    save_labelled(rng, depth=cells, dose=["10", "-1", "2.5", "1e2"] * 50, kind=["x", "y"] * 100)
    assert legend(report()) == ["x", "y"]
    assert legend(report(label="dose")) == ["-1", "2.5", "10", "1e2"]
    assert_coloured_by(report(label="depth"), depth)


@pytest.mark.parametrize("labels, ordered", [
    (["1", "2", "16", "32 ICM", "32 TE", "64 PE"], True), (["day 0", "day3", "Day_10"], True),
    (["E9.5", "E10.25", "E10.5", "P0", "P7"], True), (["0", "30 min", "2h", "1 day", "2 weeks"], True),
    (["100 nM", "1 uM", "10 µM"], True), (["CD4 T", "CD8 T", "CD14 Mono"], False), (["batch1", "batch2"], False),
    (["2 h", "10 mg"], False), (["day1", "week1", "week2"], False)])
def test_ordered_labels_get_ordered_colours(rng, labels, ordered):
    save_labelled(rng, stage=labels[::-1] * 10)
    body = report()
    keys = figure(body, "latents").findall("svg/path[@class='mark']")
    assert legend(body) == labels
    assert (keys[0].get("fill") == "#440154") == ordered
    assert not ordered or (np.diff([rgb(key) @ [0.3, 0.59, 0.11] for key in keys]) > 0).all()
    assert all(points(body)[row].get("fill") == keys[-1 - row].get("fill") for row in range(len(labels)))


def test_outlying_rows_do_not_set_the_axes(rng):
    arrays = gplvm_arrays(rng, N=400, Q=2)
    arrays["params/latent_mean"][:3] = [[500, 0], [0, -900], [-80, 80]]
    save("run/model.h5", "gplvm", arrays)
    scatter = figure(report(), "latents")
    assert max(abs(number(tick.text)) for tick in of_class(scatter, "x-tick") + of_class(scatter, "y-tick")) <= 5
    assert len(of_class(of_class(scatter, "points")[0], "outside")) == 3 and "3 off the axes" in words(scatter[0])


def test_a_dimension_with_a_prior_mean_comes_first_in_its_own_units(rng):
    arrays = gplvm_arrays(rng, Q=2) | {"params/ard": [0.001, 4], "names/prior_mean": texts(["hour"]),
                                       "embedding_dims": [0, 1]}
    arrays["params/latent_mean"][:, 0] = rng.uniform(0, 48, 60)
    save("run/model.h5", "gplvm", arrays)
    body = report()
    scatter, drawn = figure(body, "latents"), centres(points(body)[row] for row in range(60))
    assert [title.text for title in of_class(scatter, "title")] == ["latent dimension 2", "hour"]
    assert np.c_[axis(scatter, "x")(drawn[:, 0]), axis(scatter, "y")(drawn[:, 1])] == pytest.approx(
        arrays["params/latent_mean"] * [1, 2], abs=0.02)


def test_a_sparse_gp_shows_its_predictions_and_each_effect_as_predict_gives_them(rng):
    X = pd.DataFrame({"dose": rng.uniform(0, 300, 160), "treated": rng.integers(2, size=160), "idle": rng.random(160)})
    y = 50 + 8 * (np.sin(X["dose"] / 60) + X["treated"] + 0.1 * rng.normal(size=160)).values
    y[5] = np.nan
    X.to_csv("x.csv", index=False)
    ardent("fit", model="sparse-gp", data=save_table("y", y[:, None]), inputs="x.csv", inducing=14, standardize=True,
           out="run", ranks=3)
    body, seen = report(), ~np.isnan(y)
    chart = figure(body, "predicted")
    drawn = centres(of_class(chart, "mark"))
    assert axis(chart, "x")(drawn[:, 0]) == pytest.approx(y[seen], abs=0.03)
    assert axis(chart, "y")(drawn[:, 1]) == pytest.approx(fitted_at("run", X.values)[seen, 0], abs=0.03)

    chart = figure(body, "effects")
    assert [title.text for title in of_class(chart, "title")][1::2] == ["dose", "treated"]
    along, switch = of_class(chart, "effect")
    band = np.array([pair.split(",") for pair in along.find("polygon").get("points").split()], dtype=float)
    dose, (upper, lower) = axis(chart, "x")(band[:61, 0]), np.split(axis(chart, "y")(band[:, 1]), 2)
    middle = np.sort(X.values, axis=0)[80]
    ardent("predict", "run", inputs=save_table("at", np.c_[dose, np.tile(middle[1:], (61, 1))]), out="p.h5")
    p = params_of("run")
    sd = np.sqrt(load("p.h5", "var")[:, 0] - p["noise_var"] * p["scale"] ** 2)
    assert upper == pytest.approx(load("p.h5", "mean")[:, 0] + 1.96 * sd, abs=0.03)
    assert lower[::-1] == pytest.approx(load("p.h5", "mean")[:, 0] - 1.96 * sd, abs=0.03)
    assert np.diff(axis(chart, "y", 1)(centres(of_class(switch, "mark"))[:, 1])) == pytest.approx([8], abs=0.6)

    with h5py.File("run/model.h5", "a") as file:
        file["effects/input"][0] = 3
    assert "/effects/input" in refusal("report", "run")


def test_sizes_that_tie_get_no_close_view(rng):
    ranking = ranking_arrays()
    ranking |= {"shortfall": np.where(ranking["shortfall"] < 1, 1e-9, 3), "shortfall_se": np.full(10, 1e-9)}
    save_sweep("run", ranking, linear_arrays(rng))
    said = words(figure(report(), "heldout"))
    assert "best 6 sizes tie" in said and "difference from the best" not in said


def test_each_figure_is_saved_whole_from_the_page_and_into_a_folder(rng):
    names = ["100% <b>", "#1 & 'it\"", "é</svg>"]
    save("run/model.h5", "gplvm", gplvm_arrays(rng) | {"names/rows": texts(names * 20)})
    body = report(figures="figures/new")
    assert {path.name for path in Path("figures/new").iterdir()} == {f"{f.get('id')}.svg" for f in body.iter("figure")}
    for shown in body.iter("figure"):
        link = shown.find("figcaption/a")
        saved = ElementTree.parse(Path("figures/new", link.get("download"))).getroot()
        linked = ElementTree.fromstring(unquote(link.get("href").split(",", 1)[1]))
        assert [(node.tag, node.attrib) for node in linked.iter()] == [(node.tag, node.attrib) for node in saved.iter()]
        for document in (saved, linked):
            assert document.tag == "{http://www.w3.org/2000/svg}svg" and "sans-serif" in document.find("{*}style").text
            assert [text.text for text in document.iterfind(".//{*}text")] == [text.text for text in shown.iter("text")]
            assert len(of_class(document, "mark")) == len(of_class(shown, "mark"))
    assert sorted(legend(body)) == sorted(names)
    assert "takes a folder" in refusal("report", "run", figures="latents.svg")
    assert "model.h5" in refusal("report", "run", figures="run/model.h5")
