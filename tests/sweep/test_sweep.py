"""Sweeps: the scores, the choice, and that no finished fit is lost or run twice."""

import signal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.stats import cauchy, norm

from support.cases import hide, manifold, network, recording, slow_noise
from support.program import (ardent, finish, kill, load, params_of, refusal, same_bits, save_table, start,
                             wait_until)


def table_of(folder):
    return pd.read_csv(f"{folder}/sweep.csv", float_precision="round_trip")


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("fits/*/fold-*/score.h5")}


def untouched(before):
    return before and all(path.stat().st_mtime_ns == stamp for path, stamp in before.items())


@pytest.fixture
def curve(rng):
    X = rng.uniform(-3, 3, (61, 1))
    return dict(model="sparse-gp", data=save_table("y", np.sin(2 * X) + 0.1 * rng.normal(size=X.shape)),
                inputs=save_table("x", X), inducing="2,4,12,16", folds=3, max_evals=60)


@pytest.fixture
def surface(rng):
    return dict(data=save_table("y", manifold(rng, 90, 8, 2)), latent_dims="1-3", inducing=14, folds=3, max_evals=120)


def test_scores_are_held_out_densities_and_the_choice_follows_the_rule(curve):
    ardent("sweep", out="s", ranks=2, **curve)
    table, Y, scores, folds = table_of("s"), load("y.h5", "Y"), [], set()
    for M in table.inducing:
        by_row = np.full(61, np.nan)
        for run in Path(f"s/fits/inducing-{M}").glob("fold-*"):
            ardent("predict", run, inputs=curve["inputs"], out="p.h5")
            mean, sd = load("p.h5", "mean"), np.sqrt(load("p.h5", "var"))
            every = np.log(0.999 * norm.pdf(Y, mean, sd) + 0.001 * cauchy.pdf(Y, mean, 3 * sd))[:, 0]
            held = [abs(every - score).argmin() for score in load(run / "score.h5", "log_density")]
            assert params_of(run)["offset"] == pytest.approx(np.delete(Y, held).mean()), "it saw held-out rows"
            by_row[held] = every[held]
            folds.add(tuple(held))
        scores.append(by_row)
    scores = np.array(scores)
    shortfall = scores[scores.mean(1).argmax()] - scores
    assert sorted(map(len, folds)) == [20, 20, 21]
    for name, rows in [("heldout", scores), ("shortfall", shortfall)]:
        assert np.allclose(table[name], rows.mean(1))
        assert np.allclose(table[f"{name}_se"], rows.std(1, ddof=1) / 61**0.5)
    first = (table.shortfall <= 2 * table.shortfall_se + 1e-4).idxmax()
    assert list(table.chosen) == list(table.index == first) and table.inducing[first] == 12
    ardent("fit", model="sparse-gp", data=curve["data"], inputs=curve["inputs"], inducing=12, max_evals=60, out="alone",
           ranks=2)
    assert same_bits("s/best", "alone")


def test_the_latent_dimension_is_found_whichever_group_ran_what(surface):
    said = ardent("sweep", out="one", **surface)
    ardent("sweep", out="three", ranks=3, **surface)
    assert "The chosen size is --latent-dims 2" in said and table_of("one").chosen.tolist() == [0, 1, 0]
    assert all(same_bits(path.parent, "three" / path.parent.relative_to("one")) for path in stamps("one"))
    assert np.allclose(table_of("one").heldout, table_of("three").heldout, rtol=1e-12)


def test_groups_of_several_ranks_hold_out_the_same_rows_and_cells(surface):
    brief = dict(surface, max_evals=3)
    ardent("sweep", out="one", **brief)
    said = ardent("sweep", out="pairs", ranks=4, ranks_per_fit=3, **brief)
    assert "lowered from 3 to 2" in said and "2 groups of 2 ranks" in said
    assert np.allclose(table_of("one").heldout, table_of("pairs").heldout, rtol=1e-3)


def test_shares_at_once_and_then_collected_equal_one_run(curve):
    ardent("sweep", out="whole", **curve)
    for job in [start("sweep", out="parts", task=f"{task}/4", **curve) for task in (3, 0, 1)]:
        finish(job)
    before = stamps("parts")
    assert len(before) == 9 and not Path("parts/sweep.csv").exists()
    assert "not been collected" in refusal("predict", "parts", inputs=curve["inputs"], out="p.h5")
    assert "3 of 12 fits to run" in ardent("resume", "parts")
    assert untouched(before) and table_of("parts").equals(table_of("whole"))


def test_added_sizes_run_alone_and_the_old_choice_is_kept(curve):
    assert "largest --inducing tried" in ardent("sweep", out="s", **dict(curve, inducing="1,3"))
    before, old_best = stamps("s"), params_of("s/best")["inducing"]
    assert "3 of 9 fits to run" in ardent("sweep", out="s", resume=True, **dict(curve, inducing="1,3,12"))
    assert untouched(before) and len(params_of("s/best")["inducing"]) == 12
    assert (params_of("s/fits/inducing-3/all-rows")["inducing"] == old_best).all()
    assert "Fitting" not in ardent("sweep", out="s", resume=True, **dict(curve, inducing="1,3"))
    assert (params_of("s/best")["inducing"] == old_best).all()


def test_a_higher_budget_takes_every_fit_further(curve):
    assert "Not converged: 12 of 12" in ardent("sweep", out="grown", **dict(curve, max_evals=5))
    ardent("resume", "grown", max_evals=60)
    ardent("sweep", out="whole", **curve)
    assert table_of("grown").equals(table_of("whole")) and same_bits("grown/best", "whole/best")


@pytest.mark.plain
def test_time_limits_signals_and_kills_lose_nothing(surface):
    slow = dict(surface, ranks=2, folds=6, tolerance=0, max_evals=60, checkpoint_every=0, resume=True)
    ardent("sweep", out="whole", **dict(slow, checkpoint_every=100))
    assert "ardent resume s" in ardent("sweep", out="s", max_time=0.001, status=75, **slow)
    for stop in (signal.SIGUSR1, signal.SIGKILL):
        before, job = stamps("s"), start("sweep", out="s", **slow)
        wait_until(lambda: len(stamps("s")) > len(before), "another finished fit")
        if stop == signal.SIGKILL:
            kill(job)
        else:
            job.send_signal(stop)
            finish(job, status=75)
    before = stamps("s")
    ardent("resume", "s", ranks=2, checkpoint_every=100)
    assert untouched(before) and table_of("s").equals(table_of("whole")) and same_bits("s/best", "whole/best")


def test_a_fit_that_breaks_down_is_recorded_and_tried_again(curve):
    """Held out, the one huge cell has a density that underflows."""
    Y = 1e-90 * load("y.h5", "Y")
    Y[5] = 1e90
    sweep = dict(model="linear", data=save_table("y", Y), inputs=curve["inputs"], hidden=0, factors=1, folds=3,
                 max_evals=3)
    line = refusal("sweep", out="s", ranks=2, status=1, **sweep)
    assert "every size failed" in line and "no finite density" in line and len(stamps("s")) == 6
    assert "2 of 6 fits to run" in ardent("resume", "s", status=1)


def test_a_damaged_score_is_made_again_and_a_damaged_record_has_a_spare(curve):
    ardent("sweep", out="s", **curve)
    table = table_of("s")
    for path in (Path("s/fits/inducing-4/fold-1/score.h5"), Path("s/sweep.h5")):
        path.write_bytes(path.read_bytes()[:900])
    assert "1 of 12 fits to run" in ardent("resume", "s") and table_of("s").equals(table)


def test_no_folds_ranks_by_the_bound_with_the_best_of_the_restarts(surface):
    ardent("sweep", out="s", **dict(surface, folds=0, restarts=2, latent_dims="1,2", max_evals=50))
    table = table_of("s")
    assert table.heldout.isna().all() and table.chosen.tolist() == [0, 1]
    assert table.objective.max() == load("s/best/model.h5", "run/start_objectives").max()


def test_a_folder_keeps_to_its_own_data_and_settings(curve, rng):
    small = dict(curve, inducing=3, out="s")
    ardent("sweep", **small)
    assert "already holds a sweep" in refusal("sweep", **small)
    assert "already holds a sweep" in refusal("fit", data=curve["data"], out="s", resume=True)
    assert "--folds 3, not 4" in refusal("sweep", resume=True, ranks=2, **dict(small, folds=4))
    assert "already holds a fit" in refusal("sweep", resume=True, **dict(small, out="s/best"))
    other = save_table("other", rng.normal(size=(61, 1)))
    assert "data have changed" in refusal("sweep", task="0/2", **dict(small, data=other))


@pytest.mark.parametrize("options, cause", [
    (dict(inducing=""), "--inducing takes"), (dict(inducing="5-2"), "--inducing takes"),
    (dict(inducing="1-30000"), "--inducing takes"), (dict(folds=62), "more than the 61 rows"),
    (dict(folds=1), "--folds 1"), (dict(task="3/3"), "--task takes"),
    (dict(inducing="1-200", restarts=100), "60000 fits")])
def test_senseless_sweeps_are_refused_before_anything_runs(curve, options, cause):
    assert cause in refusal("sweep", out="s", **dict(curve, **options)) and not Path("s").exists()


def test_the_linear_model_is_not_ranked_without_folds(rng):
    Y, X, _ = network(rng, 30, 4, 1, 2)
    assert "--folds 0" in refusal("sweep", model="linear", data=save_table("y", Y), inputs=save_table("x", X),
                                  folds=0, out="s")


def test_when_every_size_fails_the_cause_is_named():
    assert "no column varies" in refusal("sweep", data=save_table("y", np.ones((9, 3))), latent_dims="1,2", folds=2,
                                         out="s", ranks=2)


def test_a_column_with_one_cell_is_not_scored_and_warnings_come_once(rng):
    Y = np.column_stack([manifold(rng, 60, 3, 1), np.full(60, np.nan)]) + 100
    Y[7, 3] = 100
    said = ardent("sweep", data=save_table("y", Y), latent_dims="1,2", inducing=50, folds=2, max_evals=40, out="s")
    assert all(load(path, "log_density").min() > -100 for path in stamps("s"))
    assert said.count("lowered from 50 to 30") == 1 and "fitted to all rows: " in said


def test_with_no_time_at_all_each_run_still_gets_on_and_stops(surface):
    brief = dict(surface, latent_dims=2, inducing=5, folds=2, max_evals=2, resume=True)
    ardent("sweep", out="whole", **brief)
    runs = 1
    while start("sweep", out="s", max_time=0, **brief).wait() == 75:
        runs += 1
        assert runs < 10
    assert runs >= 4 and table_of("s").equals(table_of("whole"))


def test_a_damaged_best_model_is_written_again_and_converged_fits_stay_done(curve):
    ardent("sweep", out="s", **dict(curve, inducing=3, max_evals=2000))
    before, kept = stamps("s"), params_of("s/best")["inducing"]
    Path("s/best/model.h5").write_bytes(b"")
    ardent("resume", "s", max_evals=4000)
    assert untouched(before) and (params_of("s/best")["inducing"] == kept).all()


def test_a_size_is_not_chosen_for_dimensions_that_its_fits_leave_unused(surface):
    ardent("sweep", out="s", **dict(surface, latent_dims="1,2,4"))
    for path in Path("s/fits").glob("latent-dims-2*/fold-*/score.h5"):
        with h5py.File(path, "a") as file:  # as if these had ended in a poor optimum
            file["log_density"][:] -= 1
    assert "use no more than 2" in ardent("resume", "s")
    table = table_of("s")
    assert table.in_use.tolist() == [1, 2, 2] and table.chosen.tolist() == [0, 1, 0] and table.heldout.idxmax() == 2


@pytest.mark.parametrize("make, wanted", [(recording, "column"), (network, "shared")])
def test_the_noise_model_is_chosen_and_shared_is_the_simpler(rng, make, wanted):
    Y, X, _ = make(rng, 300, 10, 1, 3)
    said = ardent("sweep", model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden="0,1", factors=3,
                  ard="off", offsets=True, noise_model="column,shared", folds=3, out="s", ranks=2)
    table = table_of("s")
    assert list(zip(table.hidden, table.noise_model)) == [(0, "shared"), (0, "column"), (1, "shared"), (1, "column")]
    assert list(table.chosen) == list((table.hidden == 1) & (table.noise_model == wanted))
    assert f"The chosen size is --hidden 1 --factors 3 --noise-model {wanted}" in said
    assert ("column_noise" in params_of("s/best")) == (wanted == "column") and "output_offset" in params_of("s/best")
    assert list(load("s/ranking.h5", "noise_model")) == list(table.noise_model)


def test_a_noise_model_can_be_added_later_and_in_shares(curve):
    curve |= dict(inducing="4,12", folds=2)
    ardent("sweep", out="s", **curve)
    before, plain = stamps("s"), table_of("s")
    assert "noise_model" not in plain
    for task in ("1/2", "0/2"):
        ardent("sweep", out="s", noise_model="shared,column", task=task, **curve)
    ardent("sweep", out="s", noise_model="shared,column", resume=True, **curve)
    table = table_of("s")
    assert untouched(before) and len(stamps("s")) == 2 * len(before)
    assert list(table.heldout[table.noise_model == "shared"]) == list(plain.heldout)
    assert load("s/fits/inducing-4_noise-column/fold-1/model.h5", "settings/noise-model") == "column"
    with h5py.File("s/ranking.h5") as file:
        assert file.attrs["format_version"] == 2


def test_noise_models_ranked_by_the_bound_draw_a_warning(curve):
    said = ardent("sweep", out="s", **curve | dict(inducing=4, folds=0, noise_model="shared,column"))
    assert "warning: The bound favours column noise" in said


def held_out(folder):
    """How many scores the folds of a size have."""
    return sum(len(load(path, "log_density")) for path in Path(folder).glob("fits/inducing-4/fold-*/score.h5"))


@pytest.mark.parametrize("order, options, scores", [
    ("slow", {}, 8), ("slow", dict(ranks=3, ranks_per_fit=3), 8), ("slow", dict(blocks=False), 200),
    ("shuffled", {}, 200), ("by class", {}, 200), ("shuffled", dict(blocks=True), 8)], ids=str)
def test_rows_that_resemble_their_neighbours_are_held_out_in_blocks(rng, order, options, scores):
    Y = slow_noise(rng, 200, 6) * np.geomspace(0.1, 100, 6)
    Y = Y if order == "slow" else rng.permutation(Y) + (order == "by class") * 1000 * (np.arange(200) // 50)[:, None]
    X = save_table("x", np.arange(200.0)[:, None])
    ardent("sweep", model="sparse-gp", data=save_table("y", hide(rng, Y, 0.1)[0]), inputs=X, inducing=4, folds=2,
           max_evals=3, out="s", **options)
    assert held_out("s") == scores and load("s/sweep.h5", "settings/blocks") == ("on" if scores == 8 else "off")


def test_a_sweep_that_was_begun_by_rows_goes_on_by_rows(rng):
    sweep = dict(model="sparse-gp", data=save_table("y", slow_noise(rng, 200, 6)), inducing=4, folds=2, max_evals=3,
                 inputs=save_table("x", rng.normal(size=(200, 1))), out="s")
    ardent("sweep", task="0/2", blocks=False, **sweep)
    for path in [*Path("s").glob("sweep*.h5"), *Path("s").rglob("score.h5")]:
        with h5py.File(path, "r+") as file:
            del file["settings/blocks"]  # as f7c278a wrote them
    assert "--blocks off" in refusal("sweep", resume=True, blocks=True, **sweep)
    ardent("sweep", resume=True, **sweep)
    ardent("resume", "s")
    assert held_out("s") == 200
