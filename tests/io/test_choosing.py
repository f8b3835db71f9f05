"""Columns by name, one file in several roles, --drop and --where. A fit's fingerprint covers every cell of its tables,
so it is held against that of a fit to the tables as NumPy chooses them."""

import os
import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

from support.program import ardent, load, refusal, same_bits, save_table
from support.sheets import QUICK, fingerprint, labels_in, names_in, quick_fit, save_h5ad, save_sheet

N = 12
BATCH = np.array(["early", "late, washed", "NA"] * 4)


@pytest.fixture
def sheet(rng):
    columns = {"name": [f"r{n}" for n in range(N)], "a": rng.normal(size=N), "b, c": rng.normal(size=N),
               "batch": BATCH, "y": rng.normal(size=N), "fold": [1] * 7 + [2] * 5, "α:β": rng.normal(size=N)}
    save_sheet("t.csv", columns)
    return {name: np.asarray(cells) for name, cells in columns.items()}


def stack(sheet, *names):
    return np.column_stack([sheet[name] for name in names])


@pytest.mark.parametrize("seed", range(6))
def test_any_choice_gives_the_table_that_numpy_would(seed):
    rng = np.random.default_rng(seed)
    rows, genes = rng.integers(9, 30), [f"g{d}" for d in range(rng.integers(5, 9))]
    Y = rng.normal(size=(rows, len(genes))) * (rng.random((rows, len(genes))) < (0.3 if seed % 2 else 1))
    kind, day = np.sort(np.resize(list("abc"), rows)), np.arange(rows) % 2
    if seed % 2:
        source = save_h5ad("y.h5ad", sparse.csr_matrix(Y), genes, dict(kind=kind, day=day))
    else:
        Y[rng.random(Y.shape) < 0.1] = np.nan
        source = save_sheet("y.csv", dict(zip(genes, Y.T), kind=kind, day=day))
    dropped = rng.choice(genes, 2, replace=False)
    where, wanted = [("kind=c,day=0,1", kind == "c"), ("kind!=b,day=1.0", (kind != "b") & (day == 1)),
                     ("day=0, kind=a, c", (kind != "b") & (day == 0))][seed % 3]
    ranks = 1 + (seed + 1) % 3
    quick_fit(data=source, drop=",".join(dropped), where=where, ranks=ranks)
    kept = ~np.isin(genes, dropped)
    quick_fit("plain", data=save_table("plain", Y[wanted][:, kept]), ranks=ranks)
    assert fingerprint("run") == fingerprint("plain") and same_bits("run", "plain")
    assert names_in("run") == list(np.array(genes)[kept])
    labels = labels_in("run")
    assert list(labels)[0] == "kind" and labels["kind"] == list(kind[wanted])
    assert labels["day"] == [str(one) for one in day[wanted]]
    for name in dropped:
        np.testing.assert_array_equal([float(text or "nan") for text in labels[name]], Y[wanted, genes.index(name)])
    assert names_in("run", "rows") == [f"cell{n}" if seed % 2 else str(n + 1) for n in np.flatnonzero(wanted)]


def test_one_file_serves_two_roles_through_fit_resume_eval_and_predict(sheet):
    os.symlink("t.csv", "link.csv")
    sources = dict(data="t.csv:y,b, c", inputs="./link.csv")
    said = ardent("fit", model="sparse-gp", where="fold=1", drop="a", inducing=4, max_evals=2, out="run", **sources)
    assert said.count("Read ") == 1 and "named by another option: 'b, c', 'y'" in said and "keeps 7 of 12" in said
    assert names_in("run") == ["y", "b, c"] and names_in("run", "inputs") == ["α:β"]
    ardent("resume", "run", max_evals=6)
    ardent("fit", model="sparse-gp", data=save_table("y", stack(sheet, "y", "b, c")[:7]), inducing=4, max_evals=6,
           inputs=save_table("x", sheet["α:β"][:7]), out="plain")
    assert same_bits("run", "plain")
    with h5py.File("run/model.h5") as file:
        assert file.attrs["format_version"] == 2
    ardent("eval", "run", where="fold=1", out="e.h5", **sources)
    assert load("e.h5", "objective") == pytest.approx(load("run/model.h5", "objective"))
    assert "as in the fit" in ardent("predict", "run", inputs="t.csv", where="name=r11", out="p.h5", ranks=3)
    ardent("predict", "plain", inputs=save_table("new", sheet["α:β"][11:]), out="q.h5")
    np.testing.assert_allclose(load("p.h5", "mean"), load("q.h5", "mean"))
    assert "--where" in refusal("fit", "--resume", model="sparse-gp", where="fold=2", drop="a", inducing=4, out="run",
                                **sources)


def test_a_condition_of_predict_keeps_an_input_of_the_model(sheet):
    ardent("fit", model="sparse-gp", data="t.csv:y", inputs="t.csv", inducing=4, max_evals=1, out="run")
    ardent("predict", "run", inputs="t.csv", where="fold=2", out="p.h5")
    assert list(load("p.h5", "names/rows")) == list(sheet["name"][7:])


def test_only_a_column_that_no_option_takes_may_mix_words_and_numbers(sheet):
    save_sheet("t.csv", dict(a=sheet["a"], plate=["1", "2", "2b"] * 4, y=sheet["y"], ratio=[np.inf] + [1.5] * 11))
    quick_fit("named", data="t.csv:a,y")
    quick_fit(data="t.csv", drop="ratio", where="plate=2,2b")
    assert labels_in("run")["plate"] == ["2", "2b"] * 4
    ardent("predict", "run", data="t.csv", out="p.h5")
    assert "line 4, column 'plate'" in refusal("fit", data="t.csv:a,y", covariates="t.csv:plate", out="no")


def test_repeated_flags_add_up_and_override_a_config_file(sheet):
    os.mkdir("configs")
    Path("configs/a.ini").write_text("data = ../t.csv:α:β, y, a\nwhere = batch=early  ; a comment\ndrop = fold\n")
    ardent("fit", "configs/a.ini", "--where", "batch=late, washed,NA", "--where=fold=1", out="run", **QUICK)
    assert names_in("run") == ["α:β", "y", "a"] and names_in("run", "rows") == ["r1", "r2", "r4", "r5"]


def test_a_suggested_command_chooses_the_same_data(rng):
    angle = rng.normal(size=(40, 1)) + np.arange(5)
    Y = np.exp(2 + np.sin(angle) + 0.05 * rng.normal(size=(40, 5)))
    columns = dict(zip(["a b", "-x", "it's", "d", "e"], Y.T), part=["in, out", "other"] * 20)
    said = quick_fit(data=save_sheet("t.csv", columns) + ":a b,it's,d,e", drop="-x", where="part=in, out", inducing=8,
                     preprocess="log1p", top_columns=3, latent_dims=4, max_evals=600)
    command = shlex.split(re.search(r"ardent (sweep .*-sweep)", said)[1])
    ardent(*command, latent_dims=1, folds=2, max_evals=1, ranks=2, ranks_per_fit=1)
    assert fingerprint("run-sweep/best") == fingerprint("run")
    for run in Path("run-sweep").rglob("model.h5"):
        assert load(run, "preparation/method") == "log1p" and len(load(run, "preparation/kept")) == 3


@pytest.mark.parametrize("text, labels", [
    ("batch\n" + "lot 1\nlot 2\n" * 6, dict(batch=["lot 1", "lot 2"] * 6)),
    ("x\ny\n" * 6, {"column 1": ["x", "y"] * 6}),
    ("id\tsex\n" + "".join(f"r{n}\t{'mf'[n % 2]}\n" for n in range(N)), dict(sex=["m", "f"] * 6)),
    ("batch;depth\n" + "x;1,5\ny;2,25\n" * 6, dict(batch=["x", "y"] * 6, depth=["1.5", "2.25"] * 6))])
def test_a_sample_sheet_beside_a_transposed_matrix(sheet, text, labels):
    Path("sheet.txt").write_text(text)
    save_sheet("genes.csv", {name: sheet[name] for name in ("name", "a", "y")}, transposed=True)
    said = quick_fit(data="genes.csv", transpose=True, covariates="sheet.txt")
    assert labels_in("run") == labels and "names differ" not in said


def test_a_sheet_may_be_transposed_too(sheet):
    for path, names in [("genes.csv", ("name", "a", "y")), ("times.csv", ("name", "fold", "α:β"))]:
        save_sheet(path, {name: sheet[name] for name in names}, transposed=True)
    quick_fit(data="genes.csv", transpose=True, prior_mean="times.csv:fold")
    assert labels_in("run") == dict(fold=[str(one) for one in sheet["fold"]])


def test_the_annotations_of_anndata_and_loom(rng):
    X, depth = rng.normal(size=(N, 3)), rng.random(N).astype("f4")
    save_h5ad("c.h5ad", X, list("ABC"), {
        "batch": dict(codes=np.int8([0, 1, -1] * 4), categories=[10, 20]), "depth": depth, "CD4/CD8": np.arange(N) < 8,
        "sex": dict(codes=np.int8([0, 0, 1] * 4), categories=["f", "m"]),
        "dose": np.float32([0.1, 0.2] * 6), "reads": dict(values=np.arange(N), mask=np.arange(N) == 2)})
    said = quick_fit(data="c.h5ad", covariates="c.h5ad:obs/depth,obs/sex", where="CD4/CD8=True,dose=0.1", ranks=3)
    labels = labels_in("run")
    assert "takes 2 columns of c.h5ad:obs: 'depth', 'sex'" in said
    assert labels["batch"] == ["10", "", "20", "10"] and labels["reads"] == ["0", "", "4", "6"]
    assert [float(text) for text in labels["depth"]] == list(depth[:8:2])
    assert "'batch' of c.h5ad:obs holds text" in refusal("fit", data="c.h5ad", prior_mean="c.h5ad:obs/batch", out="no")
    with h5py.File("c.loom", "w") as file:
        file.update({"matrix": X.T, "row_attrs/Gene": [b"A", b"B", b"C"], "col_attrs/depth": depth,
                     "col_attrs/reads": np.arange(N)})
    ardent("fit", model="sparse-gp", data="c.loom:col_attrs/reads,depth", inputs="c.loom", max_evals=1, out="loom")
    np.testing.assert_allclose(load("loom/model.h5", "params/offset"), [5.5, depth.astype(float).mean()])


@pytest.mark.parametrize("options, cause", [
    (dict(data="t.csv:a,fodl", ranks=3), "--data: t.csv has no column 'fodl'; did you mean 'fold'?"),
    (dict(data="t.csv:a,batch"), "the column 'batch' of t.csv holds text"),
    (dict(data="t.csv:a,a"), "names the column 'a' twice"),
    (dict(data="t.csv:a", drop="a"), "and so does --drop"),
    (dict(drop="weight"), "no column 'weight'; the columns are 'name', 'batch', 'a'"),
    (dict(drop="a,b, c,y,fold,α:β"), "no column left for --data"),
    (dict(where="batch=lat", ranks=3), "the values are 'early', 'late, washed', 'NA'"),
    (dict(where="fold=1,btach=early"), "did you mean 'batch'?"),
    (dict(where="fold"), "takes NAME=VALUE"),
    (dict(where="fold=1,fold=2"), "no row meets all"),
    (dict(where="fold=1", covariates="short.csv"), "needs the same rows"),
    (dict(data="twice.csv:a"), "2 columns named 'a'")])
def test_a_bad_choice_is_refused_by_name(sheet, options, cause):
    save_sheet("short.csv", dict(x=sheet["a"][:5]))
    Path("twice.csv").write_text("a,a\n1.5,2\n3,4.5\n")
    assert cause in refusal("fit", out="run", **{"data": "t.csv", **options})


def test_labels_that_differ_only_in_case_or_a_full_stop_draw_a_warning(sheet):
    save_sheet("t.csv", dict(a=sheet["a"], y=sheet["y"], part=["Train", "train."] + ["train"] * 10,
                             site=list("abA") * 4))
    said = quick_fit(data="t.csv", where="part=train", covariates="t.csv:site", ranks=3)
    assert "in 2 rows, 'part' differs" in said and "both 'A' and 'a'" in load("run/model.h5", "summary/warnings")
    assert "differs" not in quick_fit("all", data="t.csv", where="part=train,Train,train.")
