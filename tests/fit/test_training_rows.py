"""A model holds no copy of the rows that it was fitted to, and its report finds them beside it."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from support import pages
from support.cases import manifold
from support.program import PROJECT, ardent, load

QUICK = dict(inducing=5, max_evals=8, out="run")
GPLVM = dict(latent_dims=2, **QUICK)


@pytest.fixture
def sheet(rng):
    frame = pd.DataFrame(manifold(rng, 41, 8, 2), columns=list("abcdefgh")).round(5)
    frame.assign(kind=list("uv" * 21)[:41]).to_csv("t.csv", index=False)
    return frame


def copied_columns(path, frame):
    """Those of which some dataset holds most values, as numbers of any precision or as text."""
    held = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: held.append(np.ravel(item[()])) if isinstance(item, h5py.Dataset) else None)
    numbers = [pd.to_numeric(pd.Series(one).str.decode("utf-8"), errors="coerce").values if one.dtype.kind == "S"
               else one for one in held if one.size]
    return [name for name in frame
            if any(np.isin(frame[name].astype("f4"), one.astype("f4")).mean() > 0.5 for one in numbers)]


@pytest.mark.parametrize("command, options, models", [
    ("fit", dict(GPLVM, data="t.csv", restarts=2, ranks=2), 3),
    ("fit", dict(GPLVM, data="t.csv", view="more=t.csv:f,g,h", ranks=2, plain=False), 1),
    ("fit", dict(QUICK, model="sparse-gp", data="t.csv", inputs="t.csv:a,b,c"), 1),
    ("fit", dict(model="linear", data="t.csv", inputs="t.csv:e,f,g,h", hidden=1, factors=1, out="run"), 1),
    ("sweep", dict(GPLVM, data="t.csv", view="more=t.csv:f,g,h", folds=2, ranks=2), 3)])
def test_no_model_holds_a_fitted_column(sheet, command, options, models):
    ardent(command, **options)
    found = list(Path("run").rglob("model.h5"))
    assert len(found) == models and [copied_columns(path, sheet) for path in found] == [[]] * models
    folder = "run/best" if command == "sweep" else "run"
    assert list(load(f"{folder}/model.h5", "names/label_columns")) == ["kind"]
    assert list(load(f"{folder}/model.h5", "names/labels")[:3, 0]) == list("uvu")
    assert "h" in copied_columns(f"{folder}/training_rows.h5", sheet)
    assert not list(Path("run").glob("fits/*/fold-*/training_rows.h5"))


def colour_note(**options):
    return pages.of_class(pages.report(**options), "note")[0].text


def test_the_report_uses_only_its_own_rows_and_says_how_to_get_them_back(sheet):
    ardent("fit", data="t.csv", view="more=t.csv:g,h", **GPLVM)
    assert colour_note(label="a") == "observed"
    assert "h" in pages.words(pages.figure(pages.report(label="h"), "latents"))
    ardent("export", "run")
    assert np.array_equal(pd.read_csv("run/latents.csv")["h"], sheet["h"])

    os.remove("run/training_rows.h5")
    assert colour_note(label="a") == "fitted" and "ardent resume" in ardent("report", "run", label="a")
    assert "training_rows" not in ardent("report", "run")
    ardent("resume", "run")
    assert colour_note(label="a") == "observed"

    (sheet + 1).to_csv("other.csv", index=False)
    ardent("fit", data="other.csv", view="more=other.csv:g,h", **dict(GPLVM, out="other"))
    shutil.copy("other/training_rows.h5", "run")
    assert colour_note(label="a") == "fitted"
    Path("run/training_rows.h5").write_text("damaged")
    assert colour_note(label="a") == "fitted"


def test_a_sweep_gets_its_rows_back_too(sheet):
    ardent("sweep", model="sparse-gp", data="t.csv:a", inputs="t.csv:b,c", folds=2, **QUICK)
    assert pages.figure(pages.report(), "predicted") is not None
    os.remove("run/best/training_rows.h5")
    body = pages.report()
    assert pages.figure(body, "predicted") is None and "training_rows.h5" in pages.words(body)
    ardent("resume", "run/best")
    assert pages.figure(pages.report(), "predicted") is not None


def test_a_released_model_shows_its_rows_and_a_resume_takes_them_out():
    shutil.copytree(PROJECT / "tests/formats/v2/gplvm.draft", "run")
    column = load("run/model.h5", "names").get("columns", ["column 1"])[0]
    rows = load("run/model.h5", "shown/data")
    assert colour_note(label=column) == "observed"
    ardent("resume", "run", data="run/data.csv")
    with h5py.File("run/model.h5") as file:
        assert "shown" not in file
    assert np.array_equal(load("run/training_rows.h5", "shown/data"), rows) and colour_note(label=column) == "observed"
