"""Which row of a table is which of the data. A fit's fingerprint covers every cell in order, so it is held against
that of a fit to tables that NumPy has put in order."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from support.program import ardent, load, refusal, save_table
from support.sheets import QUICK, fingerprint, labels_in, names_in, quick_fit, save_h5ad

N = 14
NAMES = np.array([f"s{n}" for n in range(N + 3)])
ROLES = dict(covariates={}, prior_mean={}, view={}, inputs=dict(model="sparse-gp", latent_dims=[]), time={},
             sequence={})
SAVERS = {  # how a frame with the columns `sample` and `number` comes to name its rows
    "first column": lambda frame, path: frame.drop(columns="number").set_index("sample").to_csv(path),
    "beside a count": lambda frame, path: frame.drop(columns="number").reset_index(drop=True).to_csv(path),
    "last column": lambda frame, path: frame.iloc[:, ::-1].drop(columns="number").rename(
        columns={"sample": "barcode"}).to_csv(path, index=False),
    "index": lambda frame, path: frame.drop(columns=["sample", "number"]).to_csv(path),
    "numbers": lambda frame, path: frame.drop(columns="sample").rename(
        columns={"number": "sample_id"}).to_csv(path, index=False)}
WAYS = [("first column", "first column"), ("beside a count", "beside a count"), ("first column", "beside a count"),
        ("beside a count", "last column"), ("index", "index"), ("numbers", "numbers")]


def frame_of(**columns):
    count = len(next(iter(columns.values())))
    return pd.DataFrame(dict(sample=NAMES[:count], number=1001 + 7 * np.arange(count), **columns))


def source(role, text):
    return {role: f"b={text}" if role == "view" else text}


@pytest.mark.parametrize("seed", range(12))
def test_every_role_is_paired_by_name_however_the_rows_are_named(seed):
    rng = np.random.default_rng(seed)
    role, ways = list(ROLES)[seed % 6], WAYS[(seed + seed // 6 * 2) % 6]
    Y, wanted = rng.normal(size=(N, 2)), np.arange(N) % 5 != 1 if seed % 4 < 2 else np.full(N, True)
    x = np.arange(N + 3) // 4 + 0.5 if role == "sequence" else np.cumsum(rng.random(N + 3))
    order = rng.permutation(N if role == "view" or seed < 6 else N + 3)
    SAVERS[ways[0]](frame_of(a=Y[:, 0], b=Y[:, 1], part=np.where(wanted, "in", "out")), "y.csv")
    SAVERS[ways[1]](frame_of(x=x).iloc[order], "x.csv")
    options = dict(ROLES[role], ranks=3 if seed % 3 == 0 else 1)
    timed = role == "sequence"
    quick_fit(data="y.csv:a,b", where="part=in", **source(role, "x.csv:x"), **options)
    quick_fit("plain", data=save_table("y", Y[wanted]), **source(role, save_table("x", x[:N][wanted])),
              **dict(time=save_table("t", np.flatnonzero(wanted))) if timed else {}, **ROLES[role])
    assert fingerprint("run") == fingerprint("plain")


@pytest.fixture
def tables(rng):
    data = frame_of(a=rng.normal(size=N), b=rng.normal(size=N)).drop(columns="number")
    data.to_csv("y.csv")
    return data, frame_of(batch=rng.permutation(np.resize(list("uvw"), N)), dose=rng.random(N)).drop(columns="number")


def test_predict_where_and_the_labels_follow_a_sorted_sheet(tables):
    sheet = tables[1]
    sheet.to_csv("same.csv")
    sheet.sort_values("dose").reset_index(drop=True).to_csv("sorted.csv")
    quick_fit(data="y.csv", covariates="sorted.csv:batch", prior_mean="sorted.csv:dose")
    assert labels_in("run")["batch"] == list(sheet.batch)
    for name in ("same", "sorted"):
        ardent("predict", "run", data="y.csv", covariates=f"{name}.csv:batch", where="batch=u,v", out=f"{name}.h5")
    assert list(load("sorted.h5", "names/rows")) == [str(n) for n in np.flatnonzero(sheet.batch != "w")]
    np.testing.assert_array_equal(load("sorted.h5", "mean"), load("same.h5", "mean"))


def test_rows_that_a_sheet_lacks_are_missing_there(tables):
    tables[1].drop(index=4).iloc[::-1].to_csv("short.csv", index=False)
    options = dict(data="y.csv", covariates="short.csv:batch", **QUICK)
    assert "'batch' is missing in row '4'" in refusal("fit", out="no", ranks=2, **options)
    ardent("fit", where="batch!=", out="run", **options)
    assert labels_in("run")["batch"] == list(tables[1].batch.drop(index=4))
    assert "lacks 1 of the 14 rows" in load("run/model.h5", "summary/warnings")


def test_what_cannot_be_paired_is_refused(tables):
    data, sheet = tables
    data.assign(batch=sheet.batch, well=NAMES[:N][::-1]).to_csv("more.csv")
    for changed, cause in [(sheet.drop(columns="sample").sort_values("batch").reset_index(drop=True), "another order"),
                           (sheet.iloc[[*range(N - 1, -1, -1), 3]].reset_index(drop=True), "both named 's3'"),
                           (frame_of(dose=np.arange(N + 3))[["dose"]].iloc[::-1], "needs the same rows"),
                           (sheet.assign(well=NAMES[:N]), "in one way by 'sample' and in another by 'well'")]:
        changed.to_csv("sheet.csv")
        assert cause in refusal("fit", data="more.csv", covariates="sheet.csv:dose", out="run", ranks=2)


def test_inputs_may_lag(rng):
    frame = pd.DataFrame(rng.normal(size=(N, 2)), NAMES[:N], ["a", "b"])
    frame[1:].to_csv("next.csv")
    frame[:-1].to_csv("now.csv")
    options = dict(model="sparse-gp", inducing=3, max_evals=1)
    ardent("fit", data="next.csv", inputs="now.csv", out="run", **options)
    ardent("fit", data=save_table("y", frame[1:]), inputs=save_table("x", frame[:-1]), out="plain", **options)
    assert fingerprint("run") == fingerprint("plain") and "by position" in load("run/model.h5", "summary/warnings")


def test_views_indexed_from_0_and_from_1_go_by_their_index_unless_r_counted_them(rng):
    A, B = (pd.DataFrame(rng.normal(size=(N, 2))).add_prefix(stem) for stem in "ab")
    A[:-1].to_csv("a.csv")
    B[1:].to_csv("b.csv")
    quick_fit(data="a.csv", view="b=b.csv", ranks=2)
    quick_fit("gaps", data=save_table("a", A[:-1].reindex(A.index)),
              view=f"b={save_table('b', B[1:].reindex(B.index))}")
    assert fingerprint("run") == fingerprint("gaps") and names_in("run", "rows") == [str(n) for n in range(N)]
    Path("r.csv").write_text('"","b0","b1"\n' + "".join(f'"{n}",{u!r},{v!r}\n' for n, u, v in B[1:].itertuples()))
    quick_fit("r", data="a.csv", view="b=r.csv", where="row!=3")
    quick_fit("plain", data=save_table("a", A[:-1].drop(3)), view=f"b={save_table('b', B[1:].drop(4))}")
    assert fingerprint("r") == fingerprint("plain")
    B.drop(5).to_csv("b.csv")
    assert "only counts" in refusal("fit", data="a.csv", view="b=b.csv", out="no")


def test_a_view_and_its_own_annotations_as_covariates(rng):
    A, B, dose, order = rng.normal(size=(N, 2)), rng.normal(size=(N, 3)), rng.random(N), rng.permutation(N)
    save_h5ad("a.h5ad", A, list("ab"))
    save_h5ad("b.h5ad", B[order], list("cde"), dict(dose=dose[order]), names=[f"cell{n}" for n in order])
    quick_fit(data="a.h5ad", view="b=b.h5ad", covariates="b.h5ad:obs/dose", ranks=2)
    quick_fit("plain", data="a.h5ad", view=f"b={save_table('b', B)}", covariates=save_table("c", dose))
    assert fingerprint("run") == fingerprint("plain")


def test_modalities_of_mudata_and_frames_of_obsm(rng):
    A, B, order = rng.normal(size=(N, 2)), rng.normal(size=(N, 11)), rng.permutation(N)
    kind, pcs = np.resize(list("uv"), N), [f"PC{d + 1}" for d in range(11)]
    save_h5ad("rna.h5ad", A, list("ab"), dict(depth=np.arange(N) / 8))
    save_h5ad("prot.h5ad", B[order], pcs, dict(kind=kind[order]), names=[f"cell{n}" for n in order])
    with h5py.File("rna.h5ad", "a") as file:
        frame = file.create_group("obsm/pcs")
        frame.update(dict(zip(pcs, B.T), _index=file["obs/_index"][()]))
        frame.attrs.update({"encoding-type": "dataframe", "column-order": pcs, "_index": "_index"})
    with h5py.File("both.h5mu", "w") as file:
        file.attrs["encoding-type"] = "MuData"
        for name in ("rna", "prot"):
            with h5py.File(f"{name}.h5ad") as part:
                part.copy("/", file, f"mod/{name}")
    kept = np.arange(N) != 2
    quick_fit("plain", data=save_table("a", A[kept]), view=f"b={save_table('b', B[kept])}")
    for run, data, view in [("mudata", "both.h5mu:rna", "both.h5mu:mod/prot/X"), ("obsm", "rna.h5ad", "rna.h5ad:pcs")]:
        quick_fit(run, data=data, view=f"b={view}", where="depth!=0.25", ranks=2)
        assert fingerprint(run) == fingerprint("plain")
        assert list(load(f"{run}/model.h5", "views/b/names/columns")) == pcs
    quick_fit(data="both.h5mu:mod/rna", covariates="both.h5mu:prot/obs/kind", prior_mean="rna.h5ad:obsm/pcs/PC10")
    assert labels_in("run")["kind"] == list(kind)
    assert [float(text) for text in labels_in("run")["PC10"]] == list(B[:, 9])


def test_a_sheet_with_a_row_for_each_trial_selects_trials(rng):
    cube, side, outcome = rng.normal(size=(6, 4, 3)), np.resize(["left", "right"], 6), np.resize(list("hhm"), 6)
    sheet = pd.DataFrame(dict(trial=NAMES[:6], side=side, outcome=outcome))
    sheet.to_csv("trials.csv", index=False)
    sheet.iloc[[0, 3, 4]].to_csv("kept.csv", index=False)
    time = save_table("bins", 20.0 * np.arange(4))
    quick_fit(data=save_table("all", cube), covariates="trials.csv:side", where="outcome=h,trial!=s1", time=time,
              ranks=3)
    quick_fit("plain", data=save_table("kept", cube[[0, 3, 4]]), covariates="kept.csv:side", time=time)
    assert fingerprint("run") == fingerprint("plain") and labels_in("run")["side"] == list(side[[0, 3, 4]].repeat(4))


def test_after_a_fit_to_sequences_predict_asks_for_those(tables):
    tables[0].assign(trial=np.arange(N) // 7).to_csv("y.csv")
    quick_fit(data="y.csv", sequence="y.csv:trial")
    asked = refusal("predict", "run", data="y.csv", out="p.h5")
    assert "--sequence" in asked and "--time" not in asked
    ardent("predict", "run", data="y.csv", sequence="y.csv:trial", out="p.h5")
    assert load("p.h5", "mean").shape == (N, 2)


def test_new_rows_come_from_the_layer_of_the_fit(rng):
    Y = rng.normal(size=(N, 3))
    with h5py.File(save_h5ad("c.h5ad", Y + 9, list("abc")), "a") as file:
        file["layers/scaled"] = Y
    quick_fit(data="c.h5ad:layers/scaled")
    for name, data in dict(bare="c.h5ad", plain=save_table("y", Y), main="c.h5ad:X").items():
        ardent("predict", "run", data=data, out=f"{name}.h5")
    assert list(load("bare.h5", "log_density")) == list(load("plain.h5", "log_density"))
    assert load("main.h5", "log_density").max() < load("plain.h5", "log_density").min()
    assert "warning" in ardent("predict", "run", data=save_h5ad("other.h5ad", Y, list("abc")), out="p.h5")
