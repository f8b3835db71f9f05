"""No command replaces a file that ardent did not write, and each replaces its own earlier output."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from support.cases import manifold
from support.fits import contents
from support.program import ardent, load, refusal, save_model

QUICK = dict(latent_dims=1, inducing=4, max_evals=4)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    rng, folder = np.random.default_rng(3), tmp_path_factory.mktemp("project")
    pd.DataFrame(manifold(rng, 30, 4, 1), columns=list("abcd")).to_csv(folder / "y.csv", index=False)
    pd.DataFrame(dict(batch=list("uv" * 15))).to_csv(folder / "covariates.csv", index=False)
    ardent("fit", data=folder / "y.csv", covariates=folder / "covariates.csv", out=folder / "run", **QUICK)
    return folder


@pytest.fixture
def project(fitted):
    """A copy, so the paths that the model records lead elsewhere."""
    shutil.copytree(fitted, ".", dirs_exist_ok=True)
    return dict(data="y.csv", covariates="covariates.csv")


def assert_spared(path, *words, **options):
    """The command names the file, and changes nothing at all."""
    def files():
        return {name: held for name, held in contents(".").items() if name.name != ".lock"}

    before = files()
    assert str(path) in refusal(*words, **options) and files() == before


def users_file(path):
    Path(path).parent.mkdir(exist_ok=True)
    if str(path).endswith(".h5"):
        with h5py.File(path, "w") as file:
            file["params/weights"] = file["settings"] = file["shown"] = file["sizes"] = np.arange(3)
    else:
        Path(path).write_text("<!DOCTYPE html>\nmine\n")
    return path


def test_export_spares_the_inputs_of_a_run_that_has_moved_and_its_own_sheets_once_edited(project):
    assert_spared("covariates.csv", "export", "run", out=".", ranks=2)
    ardent("export", "run")
    with open("run/explained.csv", "a") as sheet:
        sheet.write('"my note",1\n')
    assert_spared("run/explained.csv", "export", "run")


def test_export_replaces_its_own_sheets_wherever_they_have_moved(project):
    ardent("export", "run")
    os.rename("run", "moved")
    ardent("resume", "moved", max_evals=9, **project)
    ardent("export", "moved")
    assert len(pd.read_csv("moved/trace.csv")) == len(load("moved/model.h5", "trace/objective")) > 4

    # As after an older release, or a copy of the visible files alone.
    os.remove("moved/.ardent-exports")
    ardent("export", "moved")
    ardent("resume", "moved", max_evals=14, **project)
    ardent("export", "moved")
    assert len(pd.read_csv("moved/trace.csv")) == len(load("moved/model.h5", "trace/objective"))


def test_report_spares_pages_and_figures_and_replaces_its_own(project):
    assert_spared(users_file("index.html"), "report", "run", out="index.html")
    assert_spared(users_file("plots/latents.svg"), "report", "run", figures="plots")
    os.remove("plots/latents.svg")
    for label in ("a", "b"):
        ardent("report", "run", figures="plots", out="page.v2", label=label)
        assert all(f">{label}<" in Path(path).read_text() for path in ("page.v2", "plots/latents.svg"))
    assert_spared("plots/latents.svg", "report", "run", out="plots/latents.svg")


@pytest.mark.parametrize("command", ["predict", "eval", "simulate"])
def test_one_file_replaces_only_such_a_file_or_an_empty_one(project, command):
    words, options = ([command], dict(model="gplvm", rows=9)) if command == "simulate" else ([command, "run"], project)
    shutil.copy("run/model.h5", "kept.h5")
    for path in (users_file("mine.h5"), users_file("notes.txt"), "kept.h5", "run/training_rows.h5",
                 save_model("by_hand.h5", "gplvm", dict(ard=[1.0]))):
        assert_spared(path, *words, out=path, **options)
    Path("out.h5").touch()
    for _ in range(2):
        ardent(*words, out="out.h5", **options)
    assert load("out.h5", {"predict": "mean", "eval": "grad/ard", "simulate": "Y"}[command]).size > 0


@pytest.mark.parametrize("command, name", [
    *(("fit", name) for name in ("model.h5", "training_rows.h5", "checkpoint.h5", "checkpoint.prev.h5")),
    *(("sweep", name) for name in ("sweep.csv", "ranking.h5", "sweep.h5", "sweep.prev.h5"))])
def test_a_run_spares_what_is_in_its_folder(project, command, name):
    users_file(f"here/{name}")
    assert_spared("here", command, data="y.csv", out="here", resume=True, **QUICK)


@pytest.mark.parametrize("command, name", [("fit", "model.h5"), ("fit", "training_rows.h5"), ("sweep", "sweep.csv")])
def test_a_run_that_goes_on_spares_what_was_put_there_since(project, command, name):
    ardent(command, data="y.csv", out="here", **QUICK, **dict(folds=2) if command == "sweep" else {})
    ardent("resume", "here")
    assert_spared(users_file(f"here/{name}"), "resume", "here", max_evals=8, ranks=2)
