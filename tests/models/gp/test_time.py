"""Rows in time: what a fit finds, what predict fills in, and what is refused."""

from pathlib import Path

import numpy as np
import pandas
import pytest

from support import pages
from support.cases import processes, wandering
from support.program import ardent, load, params_of, refusal, same_bits, save_table
from support.sheets import QUICK, save_sheet

SIZES = dict(latent_dims=3, inducing=20)


def timescales(run):
    return np.sort(params_of(run)["timescale"][load(f"{run}/model.h5", "active") == 1])


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A model of 1,200 bins at uneven times in milliseconds, and 1,500 later ones."""
    rng, folder = np.random.default_rng(3), tmp_path_factory.mktemp("recording")
    gaps = rng.uniform(5, 15, 2700)
    Y, F = wandering(rng, 2700, [50, 250], 0.3, gaps=gaps)
    time = 1.7e12 + np.cumsum(gaps)
    ardent("fit", data=save_table(folder / "y", Y[:1200]), time=save_table(folder / "t", time[:1200]),
           out=folder / "run", **SIZES)
    return folder / "run", Y[1200:], F[1200:], time[1200:]


def test_timescales_are_found_in_the_times_units(recording):
    assert np.abs(np.log(timescales(recording[0]) / [50, 250])).max() < np.log(1.6)
    assert "The timescales run from" in load(recording[0] / "model.h5", "summary/findings")


def test_lost_frames_and_forecasts_have_honest_intervals(recording):
    run, Y, F, time = recording
    place = np.arange(len(Y)) % 75
    lost, ahead = (place % 20 >= 17) & (place < 55), place >= 60
    new = dict(data=save_table("new", np.where((lost | ahead)[:, None], np.nan, Y)), time=save_table("t", time),
               sequence=save_table("s", np.arange(len(Y)) // 75))
    ardent("predict", run, out="p.h5", **new)
    mean, var = load("p.h5", "mean"), load("p.h5", "var")
    for rows in (lost, ahead):
        assert 0.92 < np.mean((mean - Y)[rows] ** 2 < 1.96**2 * var[rows]) < 0.98
    errors = [np.sqrt(np.mean((mean - F)[rows] ** 2)) for rows in (~lost & ~ahead, lost, ahead)]
    assert errors[0] < 0.2 < errors[1] < 0.55 < errors[2] < 1

    ardent("predict", run, out="many.h5", ranks=4, **new)  # ranks end inside sequences
    for name in ("mean", "var", "log_density"):
        np.testing.assert_allclose(load("many.h5", name), load("p.h5", name), rtol=1e-5, atol=1e-5)


def test_a_forecast_decays_as_the_process_does(recording):
    run, Y, _, time = recording
    later = time[29] + np.array([10, 40, 300, 1e5])
    ardent("predict", run, data=save_table("new", np.r_[Y[:30], np.full((4, 12), np.nan)]),
           time=save_table("t", np.r_[time[:30], later]), out="p.h5", ranks=2)
    mean, var = load("p.h5", "latent_mean"), load("p.h5", "latent_var")
    a = np.exp(-(later - time[29])[:, None] / params_of(run)["timescale"])
    np.testing.assert_allclose(mean[30:], a * mean[29], atol=0.02)
    np.testing.assert_allclose(var[30:], a**2 * var[29] + 1 - a**2, atol=1e-6)


def test_the_true_order_of_new_rows_has_the_higher_density(recording, rng):
    run, Y, _, time = recording
    totals = []
    for order in (np.arange(100), rng.permutation(100)):
        ardent("predict", run, data=save_table("new", Y[order]), time=save_table("t", time[:100]), out="p.h5")
        totals.append(load("p.h5", "log_density").sum())
    assert totals[0] > totals[1] + 100


def test_predict_needs_times_in_the_same_units(recording):
    data = save_table("new", recording[1][:20])
    assert "fitted with --time" in refusal("predict", recording[0], data=data, out="p.h5")
    assert "must be in the same units" in ardent("predict", recording[0], data=data, time="rows", out="p.h5")


def test_shuffled_rows_draw_a_warning_and_noise_has_no_dimension(rng):
    Y = rng.permutation(wandering(rng, 300, [10], 0.1)[0])
    assert "the times add nothing" in ardent("fit", data=save_table("y", Y), time="rows", out="a", **SIZES)
    noise = save_table("y", rng.normal(size=(300, 8)))
    assert "No structure" in ardent("fit", data=noise, time="rows", out="b", **SIZES)


def test_noise_that_carries_over_is_doubted_and_allowed_for(rng, recording):
    assert load(recording[0] / "model.h5", "time/persistence") == 0
    Y = wandering(rng, 1600, [10, 30], 0)[0] + 0.4 * processes(rng, np.ones(1600), [-1 / np.log(0.7)] * 12)
    said = ardent("fit", data=save_table("y", Y[:800]), time="rows", latent_dims=2, inducing=20, out="run", ranks=3)
    assert "from one row to the next, so slow noise may pass" in said
    assert 0.55 < load("run/model.h5", "time/persistence") < 0.7  # the latents take up a little of it
    ardent("predict", "run", data=save_table("new", np.where(np.arange(12) < 7, np.nan, Y[800:])), time="rows",
           out="p.h5", ranks=2)
    assert 0.92 < np.mean(((load("p.h5", "mean") - Y[800:]) ** 2 < 1.96**2 * load("p.h5", "var"))[:, :7]) < 0.98


def trials(rng, count=6, bins=15):
    """The columns of a sheet. Conditions come in runs, and so do the trials."""
    trial = np.repeat(np.arange(count), bins)
    gaps = np.where(np.arange(count * bins) % bins, 1, np.inf)
    Y = wandering(rng, count * bins, [8, 4], 0.1, columns=5, gaps=gaps)[0]
    return dict(name=[f"r{n}" for n in range(len(Y))], trial=[f"trial {one}" for one in trial], number=trial,
                ms=np.tile(20.0 * np.arange(bins), count), side=np.where(trial < count / 2, "left", "right"),
                **{f"u{d}": Y[:, d] for d in range(5)})


def units(columns):
    return np.array([columns[f"u{d}"] for d in range(5)]).T


def test_every_way_to_give_trials_fits_the_same(rng):
    columns = trials(rng)
    save_sheet("t.csv", columns)
    cube = units(columns).reshape(6, 15, 5)
    np.save("turned.npy", cube.transpose(2, 0, 1))
    Path("sub").mkdir()
    Path("sub/run.ini").write_text("data = ../t.csv\ntime = ../t.csv:ms\nsequence = ../t.csv:side,number\n"
                                   "noise-model = shared\nrobust = off\n")
    options, bins = dict(latent_dims=2, inducing=5, max_evals=40), save_table("bins", 20.0 * np.arange(15))
    ardent("fit", data="t.csv", time="t.csv:ms", sequence="t.csv:trial", drop="number", out="sheet", **options)
    ardent("fit", "sub/run.ini", out="config", **options)
    said = ardent("fit", data="turned.npy", axes="unit,trial,time", time=bins, out="cube", **options)
    assert "6 trials x 15 time bins x 5 units" in said and "in 6 sequences" in said
    assert same_bits("sheet", "config") and same_bits("sheet", "cube")
    ardent("fit", data=save_table("cube", cube), out="bare", **options)
    np.testing.assert_allclose(20 * params_of("bare")["timescale"], params_of("sheet")["timescale"], rtol=1e-3)
    assert list(load("bare/model.h5", "time/sequence")) == list(columns["number"])


def test_an_array_of_trials_is_predicted_as_it_was_fitted(rng):
    cube = units(trials(rng, count=5)).reshape(5, 15, 5)  # as many trials as units, so the shape hides the order
    np.save("turned.npy", cube.transpose(2, 1, 0))
    sides = save_sheet("sides.csv", dict(name=list("abcde"), side=["l", "r", "l", "r", "r"]))
    known = dict(data="turned.npy", covariates=f"{sides}:side")
    ardent("fit", axes="unit,time,trial", time=save_table("t", 2.5 * np.arange(15)), latent_dims=2, inducing=8,
           max_evals=60, out="run", ranks=2, **known)
    assert list(load("run/model.h5", "names/labels")[::15, 0]) == ["l", "r", "l", "r", "r"]
    assert "fitted with --time" in refusal("predict", "run", out="p.h5", **known)
    ardent("predict", "run", time="t.h5", out="p.h5", **known)
    assert np.mean((load("p.h5", "mean") - cube.reshape(-1, 5)) ** 2) < 0.05
    assert "in 5 sequences" in ardent("fit", data=save_table("flat", cube.reshape(-1, 5)), out="view",
                                      view=f"b={save_table('cube', cube)}", **QUICK)


def test_rows_that_are_left_out_leave_a_gap_in_time(rng):
    columns = dict(trials(rng), keep=np.where(np.arange(90) // 10 == 4, "no", "yes"))
    save_sheet("t.csv", columns)
    Path("run.ini").write_text("time = rows\n")
    ardent("fit", "./run.ini", data="t.csv", where="keep=yes", drop="number,ms", out="run", ranks=2, **QUICK)
    assert list(load("run/model.h5", "time/time")) == [*range(40), *range(50, 90)]


@pytest.mark.parametrize("column, row, value, ranks, message", [
    ("ms", 45, 300, 1, "the time falls at row 47 ('r46'): 20 comes after 300"),
    ("ms", 23, 140, 4, "the time repeats at row 24 ('r23'): 140 comes after 140"),  # the first row of a rank
    ("ms", 80, np.nan, 2, "row 81 ('r80') has no time"),
    ("trial", 89, "trial 0", 3, "sequence 'trial 0' is in two pieces: it begins again at row 90 ('r89')"),
    ("trial", 50, "", 1, "row 51 ('r50') has no sequence")])
def test_bad_times_are_refused_with_their_row(rng, column, row, value, ranks, message):
    columns = trials(rng)
    columns[column][row] = value
    assert message in refusal("fit", data=save_sheet("t.csv", columns), time="t.csv:ms", sequence="t.csv:trial",
                              out="run", ranks=ranks)
    assert not Path("run").exists()


def test_other_refusals(rng):
    save_sheet("t.csv", trials(rng))
    for options, message in [(dict(time="t.csv:ms"), "the time falls at row 16"),
                             (dict(time="t.csv:ms,number"), "--time takes one column"),
                             (dict(time="t.csv:side"), "--time takes numbers"),
                             (dict(time=save_table("t", np.arange(5.0))), "needs the same rows"),
                             (dict(sequence="t.csv:name"), "every sequence has only one row"),
                             (dict(time="rows", model="sparse-gp", inputs="t.csv:ms"), "cannot take --time")]:
        assert message in refusal("fit", data="t.csv", out="run", **options)
    ardent("fit", data="t.csv", time="rows", out="run", **QUICK)
    assert "started with --time" in refusal("fit", data="t.csv", out="run", resume=True, **QUICK)


@pytest.mark.parametrize("sequences, unit, count", [(6, "6 sequences", 6), (1, "12 blocks of rows", 12)])
def test_a_sweep_holds_out_whole_runs_of_rows(rng, sequences, unit, count):
    Y = wandering(rng, 240, [12, 6], 0.1, columns=8)[0]
    said = ardent("sweep", data=save_table("y", Y), sequence=save_table("s", np.arange(240) * sequences // 240),
                  latent_dims="1-2", inducing=12, folds=3, max_evals=100, out="sizes", ranks=2, ranks_per_fit=2)
    assert f"{unit} were held out whole" in said
    folds = sorted(Path("sizes/fits").iterdir())[0].glob("fold-*")
    held = [np.setdiff1d(np.arange(240), load(fold / "model.h5", "time/time")) for fold in folds]
    assert sorted(np.concatenate(held)) == list(range(240))
    assert all(set(np.bincount(rows * count // 240)) <= {0, 240 // count} for rows in held)
    table = pandas.read_csv("sizes/sweep.csv")
    assert list(table["chosen"]) == [0, 1] and -4 < table["heldout"][1] < 2  # a row has 2 scored cells


def test_the_report_draws_each_dimension_in_time_and_each_trial(rng):
    save_sheet("t.csv", trials(rng))
    ardent("fit", data="t.csv", time="t.csv:ms", sequence="t.csv:number", latent_dims=2, inducing=10, max_evals=100,
           out="run")
    body, p = pages.report(label="side"), params_of("run")
    courses, paths = pages.figure(body, "time-courses"), pages.figure(body, "trajectories")
    assert len(pages.of_class(paths, "curve")) == 6 and len(pages.of_class(courses, "curve")) == 12
    assert [key.text for key in pages.of_class(paths, "key")] == ["left", "right"]

    def drawn(mark):
        x, y = np.array([pair.split(",") for pair in mark.get("points").split()], dtype=float).T
        return pages.axis(courses, "x")(x), pages.axis(courses, "y")(y)

    q = np.argmax(p["ard"])
    ms, level = drawn(pages.of_class(courses, "curve")[0])
    np.testing.assert_allclose(ms, 20 * np.arange(15), atol=0.5)
    np.testing.assert_allclose(level, p["latent_mean"][:15, q], atol=0.01)
    np.testing.assert_allclose(drawn(pages.of_class(courses, "band")[0])[1][:15],
                               p["latent_mean"][:15, q] + 1.96 * np.sqrt(p["latent_var"][:15, q]), atol=0.01)
    ardent("export", "run")
    assert list(pandas.read_csv("run/time.csv", index_col=0).loc["r16"]) == [20, 1]
    np.testing.assert_allclose(pandas.read_csv("run/relevance.csv")["timescale"], p["timescale"])
