"""Several views: matching their rows, what they share, and one from another."""

from pathlib import Path

import numpy as np
import pandas
import pytest

from support import pages
from support.cases import processes, sequenced, smooth, two_views
from support.program import ardent, load, params_of, refusal, same_bits, save_table
from support.sheets import QUICK, save_sheet

SHORT = dict(latent_dims=2, inducing=5, max_evals=15)


def named(path, table, rows, **more):
    stem = Path(path).stem
    return save_sheet(path, dict(name=[f"s{n}" for n in rows], **more,
                                 **{f"{stem}{d}": column for d, column in enumerate(table[rows].T)}))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A model of 300 rows, of which the second view lacks a fifth and has the rest in another order; and 300 more."""
    rng, folder = np.random.default_rng(5), tmp_path_factory.mktemp("pair")
    A, B = two_views(rng, 600)
    said = ardent("fit", data=named(folder / "a.csv", A, np.arange(300)), latent_dims=5, inducing=25, max_evals=250,
                  view=f"b={named(folder / 'b.csv', B, rng.permutation(300)[:240])}", out=folder / "run")
    return folder / "run", said, A, B


def test_shared_and_private_dimensions_are_told_apart(pair):
    run, said, A, _ = pair
    by_view, share = load(run / "model.h5", "active_by_view"), load(run / "model.h5", "share_by_view")
    assert sorted(map(tuple, by_view.T[by_view.any(0)])) == [(0, 1), (1, 0), (1, 1)]
    assert f"views share: {1 + np.argmax(by_view.all(0))}." in said and "View b lacks 60 of the 300 rows" in said
    explained = load(run / "model.h5", "explained_by_view")
    assert explained[0] == pytest.approx(1 - 0.05**2 / A[:300].var(0).mean(), abs=0.003)
    np.testing.assert_allclose(share.sum(1), explained)
    assert share[by_view == 0].max() < 1e-3
    assert np.sqrt(params_of(run)["views/b/noise_var"]) == pytest.approx(5, rel=0.1)


def test_any_view_is_predicted_from_any_other_with_honest_intervals(pair):
    run, _, A, B = pair
    new = np.arange(300, 600)
    a, b = dict(data=named("a.csv", A, new)), dict(view=f"b={named('b.csv', B, new)}")
    for given, path, truth, known in [(a, "views/b/", B, A), (b, "", A, B)]:
        ardent("predict", run, out="p.h5", ranks=2, **given)
        error, var = load("p.h5", f"{path}mean") - truth[new], load("p.h5", f"{path}var")
        X = np.c_[known, np.ones(600)]
        linear = X[new] @ np.linalg.lstsq(X[:300], truth[:300], rcond=None)[0] - truth[new]
        assert np.mean(error**2) < 1.03 * np.mean(linear**2) < np.mean(truth.var(0))
        assert 0.92 < np.mean(error**2 < 1.96**2 * var) < 0.98
        assert list(load("p.h5", "names/rows")[:2]) == ["s300", "s301"]
    assert "View b: Over 2400 observed entries" in ardent("predict", run, out="both.h5", **a, **b)
    assert np.sqrt(np.mean((load("both.h5", "views/b/mean") - B[new]) ** 2)) < 6
    ardent("predict", run, latents=save_table("x", load("both.h5", "latent_mean")), out="decoded.h5")
    np.testing.assert_allclose(load("decoded.h5", "views/b/mean"), load("both.h5", "views/b/mean"), atol=1e-6)
    ardent("export", "both.h5")
    assert pandas.read_csv("both.b.mean.csv", index_col=0)["b3"]["s301"] == pytest.approx(B[301, 3], abs=20)
    assert "no view 'c'; beside --data it has 'b'" in refusal("predict", run, view="c=b.csv", out="p.h5")


def test_the_report_and_the_sheets_show_each_view(pair):
    run = pair[0]
    body, share = pages.report(run, figures="svg"), load(run / "model.h5", "share_by_view")
    text = pages.words(pages.figure(body, "views"))
    assert all(words in text for words in ("private to data", "private to b", "shared by all", f"{share.max():.0%}"))
    assert "b7" in pages.words(pages.figure(body, "b.explained"))
    assert "a11" in pages.words(pages.figure(body, "data.explained")) and Path("svg/b.leading-columns.svg").exists()
    ardent("export", run, out="csv")
    views = pandas.read_csv("csv/views.csv", index_col=0)
    np.testing.assert_allclose(views.loc["b"][:5], share[1])
    np.testing.assert_allclose(pandas.read_csv("csv/b.relevance.csv")["ard"], params_of(run)["views/b/ard"])


@pytest.mark.parametrize("ranks", [1, 3])
def test_matching_by_name_is_the_same_as_matching_by_hand(rng, ranks):
    """Rows that the data lack come last, in the order in which the views have them."""
    (A, B), C = two_views(rng, 30), rng.normal(size=(30, 2))
    in_a, in_b, in_c = np.arange(20), np.r_[rng.permutation(20)[:15], 20:26], np.r_[26:30, 22, 3]
    said = ardent("fit", data=named("a.csv", A, in_a), out="named", ranks=ranks, **SHORT,
                  view=[f"b={named('b.csv', B, in_b)}", f"c={named('c.csv', C, in_c)}"])
    a, b, c = (np.where(np.isin(np.arange(30), rows)[:, None], Y, np.nan)
               for Y, rows in [(A, in_a), (B, in_b), (C, in_c)])
    ardent("fit", data=save_table("a", a), view=[f"b={save_table('b', b)}", f"c={save_table('c', c)}"], out="hand",
           ranks=ranks, **SHORT)
    assert same_bits("named", "hand") and "View data lacks 10 of the 30 rows" in said
    assert list(load("named/model.h5", "names/rows")) == [f"s{n}" for n in range(30)]


def test_conditions_and_covariates_follow_the_data(rng):
    (A, B), rows, order = two_views(rng, 40), np.arange(36), rng.permutation(40)
    named("a.csv", A, rows, qc=np.where(rows % 4, "pass", "fail"), dose=rows / 9)
    options = dict(data="a.csv", view=f"b={named('b.csv', B, order)}", covariates="a.csv:dose", ranks=2, **SHORT)
    assert "36 of its 40 rows were matched by name, and the others are left out" in ardent("fit", out="all", **options)
    ardent("fit", where="qc=pass", out="named", **options)
    kept = rows[rows % 4 > 0]
    ardent("fit", data=save_table("a", A[kept]), view=f"b={save_table('b', B[kept])}",
           covariates=save_table("c", kept / 9), out="hand", ranks=2, **SHORT)
    assert same_bits("named", "hand")


def test_views_come_from_a_config_file_or_from_the_columns_of_one_sheet(rng):
    A, B = two_views(rng, 30)
    Path("sub").mkdir()
    for name, table in dict(a=A, b=B[:, :2], c=B[:, 2:4]).items():
        named(f"sub/{name}.csv", table, np.arange(30))
    Path("sub/run.ini").write_text("data = a.csv\nview = b=b.csv\nview = c = c.csv  ; the last\n"
                                   "noise-model = shared\nrobust = off\n")
    ardent("fit", "sub/run.ini", out="config", **dict(SHORT, max_evals=5))
    Path("sub").rename("moved")
    assert "sub/a.csv" in refusal("resume", "config")
    assert "other views" in refusal("resume", "config", data="moved/a.csv", view=["c=moved/b.csv", "b=moved/c.csv"])
    ardent("resume", "config", data="moved/a.csv", view=["b=moved/b.csv", "c=moved/c.csv"], max_evals=15)
    named("one.csv", np.c_[A, B[:, :4]], np.arange(30))
    ardent("fit", data="one.csv", view=["b=one.csv:one12,one13", "c=one.csv:one14,one15"], out="sheet", **SHORT)
    assert same_bits("config", "sheet")


def test_each_view_is_prepared_in_its_own_way_and_again_by_predict(rng):
    counts, levels = sequenced(rng, 40, 12, 1, level=2), rng.normal(size=(40, 6)) * np.arange(1, 7)
    sources = dict(data=save_table("a", counts), view=[f"b={save_table('b', levels)}", f"c={save_table('c', counts)}"])
    ardent("fit", preprocess="log1p", view_preprocess="b=none,c=sqrt", view_top_columns="b=2", out="own",
           **sources, **SHORT)
    by_hand = dict(data=save_table("x", np.log1p(counts)),
                   view=[f"b={save_table('y', levels[:, 4:])}", f"c={save_table('z', np.sqrt(counts))}"])
    ardent("fit", out="hand", **by_hand, **SHORT)
    for run, given in [("own", sources), ("hand", by_hand)]:
        said = ardent("predict", run, view=given["view"][0], out=f"{run}.h5")
        assert ("View c was fitted with --preprocess sqrt" in said) == (run == "own")
    np.testing.assert_allclose(load("own.h5", "mean"), load("hand.h5", "mean"), rtol=1e-4, atol=1e-4)
    assert list(load("own.h5", "views/b/names/columns")) == ["5", "6"]


def test_views_that_cannot_be_matched_or_named_are_refused(rng):
    (A, B), rows = two_views(rng, 12), np.arange(12)
    named("a.csv", A, rows)
    named("twice.csv", B, np.r_[11:0:-1, 5])
    save_sheet("others.csv", dict(name=[f"t{n}" for n in rows], b=B[:, 0]))
    for options, message in [(dict(view="b=twice.csv", ranks=3), "rows 7 and 12 of twice.csv are both named 's5'"),
                             (dict(view="b=others.csv", ranks=2), "in common (their first are 's0' and 't0')"),
                             (dict(view=f"b={save_table('b', B[:9])}"), "a.csv is 12 x 12 but b.h5:/Y is 9 x 8"),
                             (dict(view="b.csv"), "--view takes NAME=SOURCE"),
                             (dict(view="../b=a.csv"), "a view's name has"),
                             (dict(view="data=a.csv"), "stands for --data"),
                             (dict(view=["b=a.csv", "B=a.csv"]), "twice"),
                             (dict(view=[f"v{n}=a.csv" for n in range(16)]), "the limit is 15"),
                             (dict(view="b=a.csv", view_preprocess="c=sqrt"), "no --view is named 'c'"),
                             (dict(view="b=a.csv", view_preprocess="b=cube"), "for view b: --preprocess takes"),
                             (dict(view="b=a.csv", model="linear", inputs="a.csv"), "cannot take --view")]:
        assert message in refusal("fit", data="a.csv", out="run", **options)
    ardent("fit", data="a.csv", view=f"b={save_table('b', B)}", out="run", **QUICK)
    assert "would replace" in refusal("predict", "run", view="b=b.h5:/Y", out="b.h5")


def test_a_frames_own_count_is_no_name_and_labels_must_bear_the_pairing_out(rng):
    A, B = two_views(rng, 12)
    a, b = (pandas.DataFrame(Y).add_prefix(stem).assign(site=np.repeat(list("uvw"), 4))
            for Y, stem in [(A, "a"), (B, "b")])
    a.to_csv("a.csv")
    fit = dict(data="a.csv", view="b=b.csv", out="run", ranks=2, **QUICK)
    b[::-1].reset_index(drop=True).to_csv("b.csv")
    assert "another order: in row 1, 'site' is 'u' in a.csv but 'w' in b.csv" in refusal("fit", **fit)
    b[3:].reset_index(drop=True).to_csv("b.csv")
    assert "or only a count" in refusal("fit", **fit)
    b[3:].to_csv("b.csv")  # the index still tells the rows
    said = ardent("fit", **fit)
    assert "9 of its 9 rows were matched by name" in said and "wrongly" not in said
    b.replace("v", "x").to_csv("b.csv")
    assert "may be matched wrongly: in row 5" in ardent("fit", **dict(fit, out="other"))


def test_a_views_own_trial_and_time_are_no_data(rng):
    keys = dict(trial=np.arange(20) // 10, ms=np.arange(20) % 10)
    a, b = (pandas.DataFrame(Y).add_prefix(stem).assign(**keys) for Y, stem in zip(two_views(rng, 20), "ab"))
    a.to_csv("a.csv", index=False)
    b.to_csv("b.csv", index=False)
    fit = dict(data="a.csv", view="b=b.csv", time="a.csv:ms", sequence="a.csv:trial", **QUICK)
    ardent("fit", out="run", **fit)
    assert list(load("run/model.h5", "views/b/names/columns")) == [f"b{d}" for d in range(8)]
    b.sort_values("ms").to_csv("b.csv", index=False)
    assert "b.csv has its rows in another order" in refusal("fit", out="other", drop="ms", **fit)


def test_other_views_vouch_for_a_narrow_one(rng):
    """Alone, two columns could show neither their own noise nor a wrong cell."""
    X = rng.normal(size=(250, 2))
    A, B = smooth(rng, X, 12) + 0.05 * rng.normal(size=(250, 12)), X + 0.1 * rng.normal(size=(250, 2))
    B[[10, 90, 200], [0, 1, 0]] += 2.5
    ardent("fit", data=save_table("a", A), view=f"b={save_table('b', B)}", noise_model="column", robust=True,
           latent_dims=3, inducing=20, max_evals=200, out="run")
    np.testing.assert_allclose(load("run/model.h5", "views/b/noise_sd"), 0.1, rtol=0.25)
    assert load("run/model.h5", "views/b/outliers").tolist() == [[10, 0], [90, 1], [200, 0]]


def test_a_view_that_drops_out_in_time_is_filled_from_the_other_and_its_neighbours(rng):
    A, B = two_views(rng, 500, X=processes(rng, np.ones(500), [20, 20, 20]))
    lost = np.arange(500) % 25 >= 22
    gappy = save_table("b", np.where(lost[:, None], np.nan, B))
    sources = dict(data=save_table("a", A), view=f"b={gappy}", time="rows")
    ardent("fit", latent_dims=3, inducing=20, max_evals=150, out="run", **sources)
    ardent("predict", "run", out="p.h5", ranks=2, **sources)
    assert np.mean((load("p.h5", "views/b/mean") - B)[lost] ** 2) < 0.12 * B.var(0).mean()


def test_a_sweep_counts_the_dimensions_of_all_views(rng):
    A, B = two_views(rng, 120)
    ardent("sweep", data=save_table("a", A), view=f"b={save_table('b', B)}", latent_dims="2-3", inducing=15, folds=2,
           max_evals=120, out="sizes", ranks=2)
    assert list(pandas.read_csv("sizes/sweep.csv")["chosen"]) == [0, 1]
