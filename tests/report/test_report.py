"""ardent report: the plots are read back through their own axes and compared with the results."""

import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support.cases import manifold, network, recording
from support.pages import axis, bars, centres, figure, legend, number, of_class, points, report, words
from support.program import ardent, finish, load, refusal, save_table, start
from support.results import (gplvm_arrays, linear_arrays, ranking_arrays, save, save_sweep, sparse_arrays, texts,
                             with_noise_models)

PROPERTY = settings(max_examples=12, derandomize=True, deadline=None, database=None,
                    suppress_health_check=list(HealthCheck))


def test_a_gplvm_fit_is_drawn_where_it_lies(rng):
    table = pd.DataFrame(manifold(rng, 70, 5, 2), columns=["a", "b & c", "<d>", "é", "e"])
    table["kind"] = np.array(["type 10", "type 2"])[np.arange(70) % 2]
    table.to_csv("y.csv", index=False)
    ardent("fit", model="gplvm", data="y.csv", latent_dims=2, inducing=10, max_evals=40, out="run")
    body, fit = report(), {**load("run/model.h5", "/"), **load("run/model.h5", "params")}

    summary = load("run/model.h5", "summary")
    assert [node.tag for node in body][:3] == ["header", "section", "figure"]
    assert "y.csv, 70 rows × 5 columns" in words(body[0])
    for part in ("findings", "stop", "warnings"):
        assert all(line in words(body[1]) for line in summary[part].splitlines())

    scatter, marks, dims = figure(body, "latents"), points(body), np.argsort(-fit["ard"])
    x, y = axis(scatter, "x"), axis(scatter, "y")
    drawn = centres(marks[row] for row in range(70))
    assert np.c_[x(drawn[:, 0]), y(drawn[:, 1])] == pytest.approx(fit["embedding"], abs=0.002)
    assert x[1] == pytest.approx(-y[1], rel=0.002) and body[2] is scatter
    ellipses = sorted((float(e.get("cx")), float(e.get("cy")), x[1] * float(e.get("rx")), -y[1] * float(e.get("ry")))
                      for e in scatter.iter("ellipse"))
    expected = np.sqrt((fit["ard"] * fit["latent_var"])[np.lexsort(drawn.T[::-1])][:, dims])
    assert np.array(ellipses)[:, 2:] == pytest.approx(expected, abs=0.003)
    assert legend(body) == ["type 2", "type 10"]
    keys = [mark.get("fill") for mark in scatter.findall("svg/path[@class='mark']")]
    assert keys[0] != keys[1] and all(marks[row].get("fill") == keys[1 - row % 2] for row in range(70))

    assert bars(figure(body, "explained")) == pytest.approx(dict(zip(table, 100 * fit["explained"])), abs=0.3)
    weights, nats = figure(body, "relevance").findall("svg")
    assert list(bars(weights).values()) == pytest.approx(fit["ard"], abs=0.02 * fit["ard"].max())
    assert list(bars(nats).values()) == pytest.approx(fit["information"], abs=0.02)

    climb, trace = figure(body, "convergence"), load("run/model.h5", "trace")
    curve = np.array([pair.split(",") for pair in climb.find("svg/polyline").get("points").split()], dtype=float)
    assert axis(climb, "x")(curve[:, 0]) == pytest.approx(trace["evaluations"], abs=0.05)
    assert axis(climb, "y")(curve[:, 1]) == pytest.approx(trace["objective"], abs=0.003 * np.ptp(trace["objective"]))


def test_a_linear_fit_shows_what_is_in_use(rng):
    Y, X, _ = network(rng, 300, 8, 1, 2)
    ardent("fit", model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden=3, factors=5, out="run")
    body, fit = report(), {**load("run/model.h5", "/"), **load("run/model.h5", "params")}
    units, factors = np.r_[np.ones(8, bool), fit["active_hidden"] > 0], fit["active_factors"] > 0
    assert not units.all() and not factors.all()
    cells, A = of_class(figure(body, "loadings"), "cell"), fit["A"][units][:, factors].ravel()
    assert [number(words(cell).split(": ")[1]) for cell in cells] == pytest.approx(A, rel=0.006)
    redness = np.array([int(cell.get("fill")[1:3], 16) - int(cell.get("fill")[5:], 16) for cell in cells])
    assert (redness * A >= 0).all() and abs(redness[np.abs(A).argmax()]) > 130
    for name, kept in (("row", units), ("column", factors)):
        chart = figure(body, f"{name}-precision")
        heights = axis(chart, "y", scale=np.log)(centres(of_class(chart, "mark"))[:, 1])
        assert heights == pytest.approx(np.log(fit[f"{name}_precision"][kept]), abs=0.02)


def test_a_sparse_gp_names_its_inputs_and_greys_the_idle_one(rng):
    X = pd.DataFrame(rng.normal(size=(80, 2)), columns=["dose", "weekday"])
    X.to_csv("x.csv", index=False)
    Y = np.sin(X[["dose"]].values) + 0.1 * rng.normal(size=(80, 1))
    ardent("fit", model="sparse-gp", data=save_table("y", Y), inputs="x.csv", inducing=8, out="run")
    chart = figure(report(), "relevance").find("svg")
    assert list(bars(chart)) == ["dose", "weekday"]
    assert bars(chart)["dose"] == pytest.approx(load("run/model.h5", "sensitivity")[0], rel=0.01)
    assert [bar.find("rect").get("fill") for bar in of_class(chart, "bar")] == ["#0072b2", "#b4b9c0"]
    assert "means nothing" in ardent("report", "run", label="kind")


def test_a_sweep_opens_with_its_scores(rng):
    ranking = ranking_arrays()
    ranking["heldout"][9] = ranking["shortfall"][9] = np.nan
    save_sweep("run", ranking, linear_arrays(rng))
    body = report()
    assert "Choose 2 hidden units." in words(body[1]) and body[2].get("id") == "heldout"
    assert figure(body, "loadings") is not None and "1 size has no score" in words(body[2])
    chart = body[2].find("svg")
    y, close = axis(chart, "y"), axis(chart, "y", panel=1)
    curves = [group for group in chart.findall("g") if group.find("polyline") is not None]
    for series, scores in enumerate([ranking["heldout"][0::2], ranking["heldout"][1:9:2]]):
        assert y(centres(of_class(curves[series], "mark"))[:, 1]) == pytest.approx(scores, abs=0.02)
        assert y(centres(of_class(curves[series], "whisker"))[:, 1]) == pytest.approx(scores + 0.4, abs=0.02)
    near = ranking["shortfall"][5:9:2]
    assert close(centres(of_class(curves[3], "mark"))[:, 1]) == pytest.approx(-near, abs=3e-4)
    assert close(centres(of_class(curves[3], "whisker"))[:, 1]) == pytest.approx(2 * 0.012 - near, abs=3e-4)
    assert "leaves out 4 sizes" in words(body[2]) and np.ptp(centres(of_class(curves[3], "whisker"))[:, 1]) > 30
    ring = of_class(chart, "ring")[0]
    assert [float(ring.get("cx")), float(ring.get("cy"))] == list(centres(of_class(curves[0], "mark"))[2])
    levels = centres(rival.find("path") for rival in of_class(chart, "rival"))[:, 1]
    assert y(levels) == pytest.approx(ranking["rivals/heldout"], abs=0.02)
    assert "an intercept and a noise for each unit" in words(chart)


def test_a_real_sweep_is_drawn_as_its_table_says(rng):
    Y, X, _ = network(rng, 150, 6, 1, 2)
    ardent("sweep", model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden="0-2", factors=2,
           folds=2, out="run")
    body, table = report(), pd.read_csv("run/sweep.csv")
    assert load("run/ranking.h5", "summary/findings").splitlines()[0] in words(body[1])
    chart = figure(body, "heldout").find("svg")
    marks = of_class(chart.find("g[polyline]"), "mark")
    assert axis(chart, "y")(centres(marks)[:, 1]) == pytest.approx(table["heldout"], abs=0.01)
    assert float(of_class(chart, "ring")[0].get("cx")) == centres(marks)[table["chosen"].argmax(), 0]


def test_each_noise_model_has_its_own_curves(rng):
    ranking = with_noise_models(ranking_arrays())
    save_sweep("run", ranking, linear_arrays(rng))
    chart = figure(report(), "heldout").find("svg")
    for curve, first in zip(chart.findall("g[polyline]"), [0, 1, 10, 11]):
        heights = axis(chart, "y")(centres(of_class(curve, "mark"))[:, 1])
        assert heights == pytest.approx(ranking["heldout"][first:first + 10:2][:5], abs=0.02)
    assert "shared noise" in words(chart) and "column noise" in words(chart)


@pytest.mark.parametrize("command, sizes", [("fit", {}), ("sweep", dict(hidden="0,1", factors=4, folds=2))])
def test_the_verdict_leads_the_page_once_and_each_unit_has_its_figures(rng, command, sizes):
    Y, X, _ = recording(rng, 150, 8, 1)
    ardent(command, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run", offsets=True,
           noise_model="column", **sizes)
    folder, body = "run/best" if sizes else "run", report()
    assert of_class(body, "verdict") == [body[1][0]]
    assert words(body[1][0]).strip() == load(f"{folder}/model.h5", "summary/verdict").strip()
    p = load(f"{folder}/model.h5", "params")
    for name, values in [("offsets", p["output_offset"]), ("unit-noises", np.sqrt(p["noise_var"] * p["column_noise"]))]:
        shown = [number(words(label)) for label in of_class(figure(body, name), "value")]
        assert shown == pytest.approx(values, rel=0.06)
    ardent("export", "run")
    for name in ("output_offset", "column_noise"):
        assert list(pd.read_csv(f"run/{name}.csv", float_precision="round_trip")[name]) == list(p[name])


def test_results_without_a_verdict_say_how_to_get_one(rng):
    save("run/model.h5", "linear", linear_arrays(rng) | {"summary/findings": "At least 1 hidden unit.\n"})
    assert "no verdict yet" in words(report()[1][0])


def test_a_sweep_without_folds_shows_the_objective_against_the_size_that_varies(rng):
    ranking = {name: value for name, value in ranking_arrays([3], [10, 20, 40]).items() if "rivals" not in name}
    ranking |= dict.fromkeys(["heldout", "heldout_se", "shortfall", "shortfall_se"], np.full(3, np.nan))
    save_sweep("run", ranking | {"folds": 0}, linear_arrays(rng))
    chart = figure(report(), "heldout")
    assert [tick.text for tick in of_class(chart, "x-tick")] == ["10", "20", "40"] and not of_class(chart, "whisker")
    heights = axis(chart, "y")(centres(of_class(chart.find("svg/g"), "mark"))[:, 1])
    assert heights == pytest.approx(ranking["objective"], abs=0.02)


def test_many_rows_are_thinned_without_favouring_a_class(rng):
    N = 240_000
    arrays = gplvm_arrays(rng, N=N, Q=2) | {"names/rows": np.array([b"a", b"b", b"c"])[np.arange(N) % 3]}
    save("run/model.h5", "gplvm", arrays)
    body = report()
    marks = points(body)
    rows = np.array(list(marks))
    assert len(rows) == 4000 and "4,000 of the 240,000 rows" in words(figure(body, "latents"))
    assert np.bincount(rows % 3).min() > 1200 and np.bincount(rows * 10 // N).min() == 400
    across = axis(figure(body, "latents"), "x")(centres(marks.values())[:, 0])
    assert across == pytest.approx(arrays["params/latent_mean"][rows, 0], abs=0.005)
    assert Path("run/report.html").stat().st_size < 1.5 * 2 ** 20


def test_a_billion_rows_are_never_read_whole(rng):
    save("run/model.h5", "gplvm", gplvm_arrays(rng) | {"params/latent_mean": None, "params/latent_var": None})
    with h5py.File("run/model.h5", "a") as file:
        for name in ("latent_mean", "latent_var"):
            file.create_dataset(f"params/{name}", (10 ** 9, 3), "f8", chunks=(100, 3), fillvalue=0.5)
    assert len(points(report())) == 4000


def test_the_label_is_chosen_or_named(rng):
    labels = np.c_[[f"id{n}" for n in range(60)], ["same"] * 60, ["", "x", "y"] * 20]
    save("run/model.h5", "gplvm", gplvm_arrays(rng) | {
        "names/rows": texts([f"r{n % 2}" for n in range(60)]), "names/labels": texts(labels),
        "names/label_columns": texts(["id", "batch", "kind"])})
    assert legend(report()) == ["x", "y", "no label"]
    assert legend(report(label="rows")) == ["r0", "r1"]
    assert legend(report(label="id")) == [f"id{n}" for n in range(10)] + ["50 other labels"]
    before = Path("run/report.html").read_bytes()
    assert "'id', 'batch', 'kind', 'rows'" in ardent("report", "run", label="knid", status=2)
    assert Path("run/report.html").read_bytes() == before and not list(Path("run").glob("*.partial"))


def test_distinct_row_names_colour_nothing_and_idle_dimensions_are_not_drawn(rng):
    save("run/model.h5", "gplvm", gplvm_arrays(rng) | {"names/rows": texts([f"cell {n}" for n in range(60)]),
                                                       "active": [0, 0, 1]})
    body = report()
    assert not legend(body) and words(points(body)[7]) == "row 8: cell 7"
    assert [title.text for title in of_class(figure(body, "latents"), "title")] == ["latent dimension 3", "row"]


def test_every_one_of_many_columns_is_listed(rng):
    arrays = gplvm_arrays(rng, D=765) | {"names/columns": texts([f"g{d}" for d in range(765)])}
    save("run/model.h5", "gplvm", arrays)
    chart, order = figure(report(), "explained"), np.argsort(-arrays["explained"])
    assert [row[0].text for row in chart.iter("tr")][1:] == [f"g{d}" for d in order]
    assert [name.text for name in of_class(chart, "name")] == [f"g{d}" for d in order[:30]] + ["…"] + [
        f"g{d}" for d in order[-8:]]


@PROPERTY
@given(st.lists(st.one_of(st.text(min_size=1).map(str.encode), st.binary(min_size=1),
                          st.sampled_from([b"</svg><script>", b"&amp;\"'", b"\xed\xa0\x80", b"\xc0\xbc", b"\xe2\x82",
                                           "\uffff".encode()]))
                .map(lambda name: name.replace(b"\0", b"0")), min_size=8, max_size=8))
def test_any_bytes_in_a_name_stay_text(names):
    cells = texts(names)
    save("run/model.h5", "gplvm", gplvm_arrays(np.random.default_rng(0), N=16, D=8) | {
        "names/columns": cells, "names/rows": np.tile(cells, 2), "names/labels": np.tile(cells, 2)[:, None],
        "names/label_columns": cells[:1], "summary/findings": cells[1], "summary/table": cells[2],
        "settings/data": cells[3], "run/<b>": cells[4]})
    body = report()
    assert not list(body.iter("script"))
    shown = [words(bar).rsplit(":", 1)[0] for bar in of_class(figure(body, "explained"), "bar")]
    for name in names:
        text = name.decode(errors="replace")
        assert text in shown or "\ufffd" in text or not text.isprintable()


@PROPERTY
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=4), st.integers(0, 3))
def test_any_finite_numbers_are_drawn(values, kind):
    rng = np.random.default_rng(0)

    def refill(arrays):
        signed = re.compile("objective|mean|/A|explained|information|heldout$")
        return {name: value if np.asarray(value).dtype != float else
                np.resize(values if signed.search(name) else np.abs(values), np.shape(value))
                for name, value in arrays.items()}

    folder = f"run{kind}"
    if kind == 3:
        save_sweep(folder, refill(ranking_arrays()), linear_arrays(rng))
    else:
        make = [gplvm_arrays, sparse_arrays, linear_arrays][kind]
        save(f"{folder}/model.h5", ["gplvm", "sparse-gp", "linear"][kind], refill(make(rng)))
    assert len(report(folder).findall("figure")) >= 3


@PROPERTY
@given(st.integers(0, 1 << 30))
def test_files_with_parts_absent_or_empty_are_drawn_or_refused(seed):
    rng = np.random.default_rng(seed)
    N, D, Q, H = rng.integers(0, 4, 4)

    def some(arrays):
        return {name: value for name, value in arrays.items() if rng.random() < 0.8}

    names = {"names/rows": texts(["r"] * N), "names/labels": texts([["l"] * H] * N), "names/inputs": texts(["i"] * Q)}
    kinds = [gplvm_arrays(rng, N, D, Q, H) | names, sparse_arrays(rng, D, Q), linear_arrays(rng, D, H, Q)]
    save_sweep("run", some(ranking_arrays(range(N + 1), range(H + 1))), some(kinds[seed % 3]))
    for command, source in (("report", "run"), ("report", "run/best"), ("export", "run")):
        job = start(command, source)
        status = job.wait(60)
        said = finish(job, status)
        assert (status, said.count("ardent: error:"), "Wrote" in said) in [(0, 0, True), (2, 1, False)], said


@pytest.mark.parametrize("name, value, cause", [
    ("params/latent_var", np.ones((59, 3)), "N = 59"),
    ("params/latent_var", -np.ones((60, 3)), "at least 0"),
    ("params/latent_mean", np.full((60, 3), np.nan), "finite"),
    ("params/ard", np.ones((3, 1)), "should be a vector"),
    ("explained", texts(["a"] * 7), "of numbers"),
    ("names/columns", texts(["a"] * 6), "D = 6"),
    ("names/rows", np.arange(60), "of text"),
    ("trace/objective", np.ones(3), "T = 3"),
    ("params/A", np.ones((9, 4)), "9 rows, for 7 units and 3 hidden"),
])
def test_wrong_arrays_are_refused_by_name(rng, name, value, cause):
    model, arrays = ("linear", linear_arrays(rng, D=7)) if name == "params/A" else ("gplvm", gplvm_arrays(rng))
    save("run/model.h5", model, arrays | {"params/row_precision": None, name: value})
    for command in ("report", "export"):
        error = refusal(command, "run")
        assert name in error and cause in error
    assert [path.name for path in Path("run").iterdir()] == ["model.h5"]


def test_what_is_not_a_finished_run_is_refused(rng):
    assert "No such file" in refusal("report", "absent")
    assert "holds no results" in refusal("report", ".")
    save("run/sweep.h5", "linear", {})
    assert "not been collected" in refusal("report", "run", ranks=2)
    for change in ({"chosen": 10}, {"chosen": None}, {"sizes": None}, {"heldout": np.ones(3)}):
        save_sweep("run", ranking_arrays() | change, linear_arrays(rng))
        assert "ranking.h5" in refusal("report", "run")
    save("new.h5", "gplvm", {"mean": np.ones((2, 2))})
    assert "no fitted model" in refusal("report", "new.h5")
    Path("cut.h5").write_bytes(Path("run/best/model.h5").read_bytes()[:3000])
    assert "damaged" in refusal("report", "cut.h5")


def test_the_page_goes_where_it_is_asked_and_is_the_same_on_any_ranks(rng):
    save("run/model.h5", "gplvm", gplvm_arrays(rng))
    ardent("report", "run")
    assert ardent("report", "run", out="pages/a.html", ranks=3).count("Wrote") == 1
    ardent("report", "run/model.h5", out="pages")
    assert len({Path(page).read_bytes() for page in ("run/report.html", "pages/a.html", "pages/report.html")}) == 1
    assert "would replace" in refusal("report", "run", out="run/model.h5")
    assert load("run/model.h5", "active").sum() == 3
