"""Signals, kills and --max-time."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from support import fits
from support.fits import assert_same_fit, evaluations_in, said_so_far
from support.program import ARDENT, ardent, finish, kill, load, plain_model, start, wait_until
from support.ranks import pid_of_rank, status_field


def assert_goes_on_exactly(fit, ranks=1):
    most = evaluations_in("run") + 5
    ardent("resume", "run", max_evals=most, ranks=ranks)
    ardent("fit", out="whole", ranks=ranks, **{**fit, "max_evals": most})
    assert_same_fit("whole", "run")


@pytest.mark.parametrize("name, ranks, target", [("SIGINT", 1, None), ("SIGTERM", 1, None), ("SIGUSR1", 2, None),
                                                 ("SIGTERM", 2, 1)])
def test_a_signal_to_the_launcher_or_to_one_rank(rng, launch, name, ranks, target):
    fit = fits.long_gplvm(rng, 2000)
    job = launch("fit", out="run", checkpoint_every=0, ranks=ranks, **fit)
    fits.wait_for_steps("run")
    os.kill(job.pid if target is None else pid_of_rank(job, target), getattr(signal, name))
    assert "go on with: ardent resume run" in finish(job, 75)
    assert Path("run/model.h5").exists() == (name != "SIGTERM")
    assert_goes_on_exactly(fit, ranks)


def signalled_at_birth(name, *words, **options):
    """The signal is already pending when the program starts."""
    return ardent(f"--block-signal={name}", "bash", "-c", f'kill -{name} $$ && exec "$@"', "-", ARDENT, *words,
                  program="env", status=75, **options)


@pytest.mark.parametrize("case", [fits.gplvm, fits.linear, fits.three_starts])
def test_stops_during_start_up(rng, case):
    """SIGTERM waits for no step. All else waits for one, so that a requeued job gets on."""
    fit = dict(case(rng), max_evals=20)
    first = "run/start-1" if "restarts" in fit else "run"

    def steps():
        return len(load(f"{first}/checkpoint.h5", "trace/objective")) - 1

    signalled_at_birth("TERM", "fit", out="run", **plain_model("fit", fit))
    assert steps() == 0
    signalled_at_birth("USR1", "resume", "run")
    assert steps() == 1
    ardent("resume", "run", max_time=0, status=75)
    assert steps() == 2
    written = Path(first, "checkpoint.h5").stat().st_ino
    signalled_at_birth("TERM", "resume", "run")
    assert Path(first, "checkpoint.h5").stat().st_ino == written
    ardent("resume", "run")
    ardent("fit", out="whole", **fit)
    assert_same_fit("whole", "run")


def test_a_job_that_is_always_out_of_time_still_ends(rng):
    fit = dict(fits.three_starts(rng), max_evals=4)
    ardent("fit", out="whole", **fit)
    statuses = []
    while 0 not in statuses and len(statuses) < 12:
        job = start("fit", out="run", resume=True, max_time=0, **fit)
        statuses.append(job.wait(60))
    assert len(statuses) > 3 and set(statuses[:-1]) == {75}
    assert_same_fit("whole", "run")


def test_max_time_ends_an_endless_fit(rng):
    fit = fits.long_gplvm(rng)
    assert "Stopped for --max-time" in ardent("fit", out="run", max_time=0.7, ranks=2, status=75, **fit)
    assert_goes_on_exactly(fit, ranks=2)


@pytest.mark.plain
def test_kills_at_any_moment(rng, launch):
    fit = fits.long_gplvm(rng, 2000)
    for _ in range(6):
        job = launch("fit", out="run", resume=True, checkpoint_every=0, ranks=2, **fit)
        wait_until(lambda: "of memory" in said_so_far(job), "the fit to open")
        time.sleep(rng.uniform(0, 0.1))
        kill(job)
    ardent("fit", out="run", resume=True, ranks=2, **{**fit, "max_evals": 1})
    assert_goes_on_exactly(fit, ranks=2)


@pytest.mark.plain
def test_with_no_time_for_the_history_the_parameters_are_kept(rng, launch):
    job = launch("fit", out="run", grace=0, checkpoint_every=1e6, shortcuts="off",
                 **dict(fits.long_gplvm(rng, 30_000), latent_dims=9))
    wait_until(lambda: re.search(r"evaluation (?!1 )", said_so_far(job)), "some steps")
    job.terminate()
    assert "parameters alone" in finish(job, 75)
    assert os.path.getsize("run/checkpoint.h5") < 1.1 * os.path.getsize("run/checkpoint.prev.h5")  # the start's
    reached = load("run/checkpoint.h5", "trace/objective")
    assert "not bit-exact" in ardent("resume", "run", max_evals=evaluations_in("run") + 1)
    trace = load("run/model.h5", "trace/objective")
    assert list(trace[:-1]) == list(reached) and trace[-1] > reached[-1] > reached[0]
    ardent("resume", "run")
    assert load("run/model.h5", "run/bit_exact") == 0


def test_a_second_interrupt_ends_a_run_that_is_stuck(launch):
    os.mkfifo("never.ini")
    job = launch("fit", "never.ini", out="run")
    wait_until(lambda: int(status_field(job.pid, "SigCgt"), 16) >> signal.SIGINT - 1 & 1, "the handlers")

    def interrupted():
        job.send_signal(signal.SIGINT)
        time.sleep(0.2)
        return job.poll() is not None

    wait_until(interrupted, "the end")
    assert job.returncode == -signal.SIGINT
