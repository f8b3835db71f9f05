"""A run writes only into the folder that it claimed, and trouble with the machine is never a result."""

import contextlib
import fcntl
import glob
import os
import re
import shutil
import signal
import time
from pathlib import Path

import h5py
import pandas as pd
import pytest

from support import fits
from support.cases import hide, manifold
from support.fits import assert_same_fit, contents, evaluations_in, said_so_far
from support.program import ardent, finish, load, refusal, save_table, start, wait_until

SWEEP = dict(latent_dims="1-2", inducing=5, folds=2, max_evals=5)


def is_open_elsewhere(path):
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):  # it may have been closed since
            if os.readlink(link) == str(path) and not link.startswith(f"/proc/{os.getpid()}/"):
                return True
    return False


@pytest.mark.parametrize("command, options, first_file", [
    ("fit", {}, "checkpoint.h5"), ("fit", dict(restarts=2, ranks=2), "start-1/checkpoint.h5"),
    ("sweep", dict(folds=2, ranks=2), "fits/*/fold-2/checkpoint.h5")])
def test_a_folder_that_was_removed_and_used_again_is_left_alone(rng, launch, command, options, first_file):
    fit = dict(fits.long_gplvm(rng, 2000), out="run")
    old = launch(command, checkpoint_every=1e6, **fit, **options)
    wait_until(lambda: any(Path("run").glob(first_file)), "the first checkpoint")
    os.rename("run", "removed")
    ardent("fit", **dict(fit, max_evals=2))
    newer = contents("run")
    old.send_signal(signal.SIGUSR1)
    assert len(re.findall("ardent: error:", finish(old, 1))) == 1 and contents("run") == newer


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sweep_does_not_make_its_folder_anew(rng, launch, ranks):
    job = launch("sweep", out="s", ranks=ranks, **dict(fits.gplvm(rng), folds=50, latent_dims="1-20", max_evals=20))
    wait_until(lambda: "[1/" in said_so_far(job), "a finished fit")
    os.rename("s", "removed")
    finish(job, 1)
    assert not Path("s/sweep.csv").exists() and not any(Path("s").rglob("score.h5"))


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("command, options, inner", [
    ("fit", dict(restarts=2), "start-2"), ("sweep", dict(folds=2), "fits/latent-dims-3_inducing-7/fold-2")])
def test_a_folder_that_goes_while_one_inside_is_being_claimed_is_the_cause(rng, launch, ranks, command, options, inner):
    """A lock on the inner folder keeps the run in its claim, which then fails."""
    fit = dict(fits.gplvm(rng), out="run", max_evals=3, **options)
    ardent(command, **fit)
    shutil.rmtree(f"run/{inner}")
    os.mkdir(f"run/{inner}")
    path = Path(f"run/{inner}/.lock").absolute()
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        job = launch(command, resume=True, ranks=ranks, **fit)
        wait_until(lambda: is_open_elsewhere(path), "the claim")
        os.rename("run", "removed")
        assert "run was removed or replaced" in finish(job, 1)


def test_of_shares_that_start_at_once_on_different_data_one_is_refused(rng):
    sources = [save_table(name, manifold(rng, 40, 4, 2)) for name in "ab"]
    for attempt in range(5):
        jobs = [start("sweep", data=source, task=f"{task}/2", out=attempt, **SWEEP)
                for task, source in enumerate(sources)]
        assert sorted(job.wait(60) for job in jobs) == [0, 2]


@pytest.mark.parametrize("change, cause", [("data", "data have changed"), ("seed", "--seed 1, not 0")])
@pytest.mark.parametrize("kept", ["score.h5", "checkpoint.h5"])
def test_a_fit_from_another_sweep_is_never_ranked(rng, change, cause, kept):
    ours = dict(SWEEP, data=save_table("y", manifold(rng, 40, 4, 2)))
    ardent("sweep", out="s", task="0/2", **ours)
    ardent("sweep", out="foreign", task="1/2",
           **{**ours, change: save_table("other", manifold(rng, 40, 4, 2)) if change == "data" else 1})
    for path in Path("foreign/fits").glob(f"*/*/{kept}"):
        os.renames(path, "s" / path.relative_to("foreign"))
    line = refusal("resume", "s", ranks=2)
    assert cause in line and "s/fits/" in line and not Path("s/sweep.csv").exists()


def test_scores_that_record_no_origin_are_made_again_from_their_checkpoints(rng):
    ardent("sweep", data=save_table("y", manifold(rng, 40, 4, 2)), out="s", **SWEEP)
    table, scores = Path("s/sweep.csv").read_text(), list(Path("s").rglob("score.h5"))
    for path in scores:
        with h5py.File(path, "a") as file:
            del file["settings"], file["run"]
    checkpoints = {path: path.read_bytes() for path in Path("s").rglob("checkpoint.h5")}
    ardent("resume", "s")
    assert Path("s/sweep.csv").read_text() == table and all(len(load(path, "run/fingerprint")) for path in scores)
    assert all(path.read_bytes() == before for path, before in checkpoints.items())


@pytest.mark.parametrize("name", ["checkpoint.h5", "model.h5", "score.h5"])
def test_a_fit_that_cannot_write_ends_the_sweep_and_loses_nothing(rng, name):
    sweep = dict(SWEEP, data=save_table("y", manifold(rng, 40, 4, 2)))
    ardent("sweep", out="whole", **sweep)
    ardent("sweep", out="s", task="3/4", **sweep)
    blocked = Path(f"s/fits/latent-dims-2_inducing-5/fold-1/{name}.partial")
    blocked.mkdir(parents=True)
    assert "cannot write" in refusal("resume", "s", ranks=2, status=1) and not Path("s/sweep.csv").exists()
    blocked.rmdir()
    ardent("resume", "s")
    assert Path("s/sweep.csv").read_text() == Path("whole/sweep.csv").read_text()


@pytest.mark.plain
def test_a_sweep_on_a_nearly_full_disk_chooses_nothing(rng, small_disk):
    sweep = dict(data=save_table("y", manifold(rng, 60, 5, 2)), latent_dims=2, inducing="2,30", folds=2, max_evals=5)
    ardent("sweep", out="whole", **sweep)
    needed = sum(map(len, contents("whole").values()))
    for share in (0.1, 0.3, 0.5, 0.7, 0.95):
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - int(share * needed)))
        assert "No space left" in refusal("sweep", out=small_disk / "s", status=1, **sweep)
        (small_disk / "filler").unlink()
        ardent("sweep", out=small_disk / "s", resume=True, **sweep)
        assert pd.read_csv(small_disk / "s/sweep.csv").equals(pd.read_csv("whole/sweep.csv"))
        shutil.rmtree(small_disk / "s")


@pytest.mark.plain
def test_a_sweep_takes_no_rows_for_receipts_while_its_root_waits_for_the_disk(rng, failing_disk):
    began = time.monotonic()
    ardent("sweep", data=save_table("y", manifold(rng, 300, 4, 2)), out="slow_disk", ranks=2, env=failing_disk,
           timeout=60, **dict(SWEEP, latent_dims=2))
    assert time.monotonic() - began > 1.2
    assert load("slow_disk/best/model.h5", "params/latent_mean").shape == (300, 2)


def test_a_size_that_no_node_can_hold_is_refused_before_any_fit(rng):
    data = save_table("y", hide(rng, rng.normal(size=(20000, 100)), 0.2)[0])
    assert "of memory" in refusal("sweep", data=data, latent_dims=1, inducing="2,20000", out="s")
    assert not Path("s/fits").exists()


def test_a_new_choice_is_never_shown_beside_the_old_ranking(rng):
    sweep = dict(SWEEP, data=save_table("y", manifold(rng, 60, 6, 2)), inducing=12, max_evals=60, out="s")
    ardent("sweep", **dict(sweep, latent_dims=1))
    Path("s/ranking.h5.partial").mkdir()
    refusal("sweep", resume=True, status=1, **dict(sweep, latent_dims=2))
    assert "not been collected" in refusal("report", "s") and not Path("s/sweep.csv").exists()


def peak_and_estimate(job):
    """In MiB, for a job on one rank."""
    peak = 0
    while job.poll() is None:
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{job.pid}/status").read_text()))])
        time.sleep(0.002)
    number, unit = re.search(r"about ([\d.]+) ([KMG])iB of memory a rank", finish(job)).groups()
    return peak / 1024, float(number) * 1024.0 ** ("KMG".index(unit) - 1)


@pytest.mark.plain
@pytest.mark.parametrize("command, shape, gaps, options", [
    ("fit", (100, 1500), 0.05, dict(inducing=80)), ("fit", (100, 1000), 0.05, dict(inducing=80, restarts=2)),
    ("fit", (200, 30000), 0, dict(inducing=5)), ("sweep", (170, 1000), 0.05, dict(inducing="5,80", folds=2)),
    ("sweep", (600, 6000), 0, dict(inducing=5, folds=2))])
def test_the_memory_estimate_covers_the_peak(rng, command, shape, gaps, options):
    """What the libraries take is measured on a tiny fit. A sweep counts all rows for a fold's, here twice as many."""
    brief = dict(latent_dims=2, max_evals=1)
    libraries, _ = peak_and_estimate(start("fit", data=save_table("y", manifold(rng, 300, 5, 2)), out="tiny",
                                           max_evals=200))
    data = save_table("y", hide(rng, manifold(rng, *shape, 2), gaps)[0])
    peak, estimate = peak_and_estimate(start(command, data=data, out="run", **brief, **options))
    assert 0.4 * estimate < peak - libraries < 1.05 * estimate + 10


@pytest.mark.parametrize("case", [fits.gplvm, fits.linear])
def test_the_optimiser_keeps_to_the_instruction_set_and_a_change_is_owned_up_to(rng, case):
    fit = dict(case(rng), max_evals=8)
    ardent("fit", out="best", **fit)
    ardent("fit", out="run", simd="portable", **fit)
    assert load("run/checkpoint.h5", "run/optimiser") == "portable"
    ardent("resume", "run", max_evals=12)
    assert load("run/model.h5", "run/bit_exact") == 1
    ardent("resume", "run", simd="auto", max_evals=16)
    assert load("run/model.h5", "run/bit_exact") == (load("best/checkpoint.h5", "run/optimiser") == "portable")


def test_other_arithmetic_under_the_same_names_is_noticed(rng):
    fit = dict(fits.gplvm(rng), max_evals=8)
    ardent("fit", out="run", **fit)
    ardent("fit", out="other", env={"OPENBLAS_CORETYPE": "Nehalem"}, **fit)
    if load("run/model.h5", "trace/objective").tobytes() == load("other/model.h5", "trace/objective").tobytes():
        pytest.skip("this BLAS has no other kernels to choose")
    assert "rounding will differ" in ardent("resume", "other", max_evals=12)
    assert load("other/model.h5", "run/bit_exact") == 0


@pytest.fixture
def slow_fit(rng):
    """Its start and each of its steps take seconds: a pattern of gaps for each column, and a slow kernel."""
    return dict(data=save_table("y", hide(rng, manifold(rng, 3000, 12, 2), 0.05)[0]), latent_dims=40, inducing=150,
                simd="portable", history=2, shortcuts="off")


def pause_past_brief_work(job, holds, what):
    """However fast the machine, the work in hand has then lasted longer than what is always finished."""
    wait_until(holds, what)
    time.sleep(0.1)
    job.send_signal(signal.SIGSTOP)
    time.sleep(1.1)


@pytest.mark.plain
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGTERM", "max-time"])
def test_a_long_start_is_cut_short_once_and_then_made_whole(launch, slow_fit, name):
    job = launch("fit", out="run", max_evals=1, max_time=1 if name == "max-time" else "none", **slow_fit)
    pause_past_brief_work(job, lambda: "of memory" in said_so_far(job), "the start")
    if name != "max-time":
        job.send_signal(getattr(signal, name))
    job.send_signal(signal.SIGCONT)
    assert "cut short" in finish(job, 75) and load("run/checkpoint.h5", "unstarted") == 1
    if name == "max-time":
        ardent("resume", "run", max_time=0, max_evals=100, status=75)
        assert evaluations_in("run") >= 1


@pytest.mark.plain
def test_a_step_that_is_given_up_changes_no_bit(launch, slow_fit):
    job = launch("fit", out="run", max_evals=2, **slow_fit)
    pause_past_brief_work(job, Path("run/checkpoint.h5").exists, "the first step")
    job.terminate()
    job.send_signal(signal.SIGCONT)
    finish(job, 75)
    assert evaluations_in("run") == 1
    whole = launch("fit", out="whole", max_evals=2, **slow_fit)
    ardent("resume", "run")
    finish(whole)
    assert_same_fit("whole", "run")
