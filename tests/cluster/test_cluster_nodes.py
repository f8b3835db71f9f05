"""How jobs on two nodes end. Jobs that mostly wait are run side by side."""

import re
from pathlib import Path

import pytest

from support import fits
from support.program import ARDENT, ardent, arguments, wait_until, write_program
from support.slurm import JOBS, LAUNCHERS, SIGN_IN, late_program, log_of, running_slurm, wait_for_both_ranks

pytestmark = pytest.mark.plain

DEFAULT = ""


@pytest.fixture
def slurm():
    with running_slurm() as cluster:
        yield cluster


def submit(slurm, launcher, *options, program=ARDENT, **fit):
    return slurm.submit("-N2", "-n2", *options, JOBS / "fit.sbatch", *arguments(**fit), ARDENT_LAUNCHER=launcher,
                        ARDENT=str(program))


def slow_fit(rng):
    """Outlasts the start of the other jobs."""
    return dict(fits.long_gplvm(rng), latent_dims=9, inducing=40)


def test_pre_empted_jobs_go_back_to_the_queue_and_end_on_the_same_bits(slurm, rng):
    """With a GraceTime only the steps get SIGTERM, and the job must requeue itself."""
    fit, jobs = slow_fit(rng), {}
    del fit["max_evals"]
    Path("end.ini").write_text("max-evals = 1000000000\n")
    for partition in ("patient", "hasty"):
        for launcher in LAUNCHERS:
            out = f"{partition} {launcher}"
            jobs[out] = slurm.submit("-N2", "-n2", "-p", partition, JOBS / "fit.sbatch", "end.ini",
                                     *arguments(out=out, checkpoint_every=0.2, **fit), ARDENT_LAUNCHER=launcher)
    loading = write_program("loading", f'[ "$SLURM_RESTART_COUNT" ] && exit 9\n{SIGN_IN}\nexec sleep 1000')
    unrecorded = [submit(slurm, launcher, "-p", "patient", program=loading) for launcher in LAUNCHERS]
    for job in unrecorded:
        wait_for_both_ranks(job)
    for out in jobs:
        fits.wait_for_steps(out)
    urgent = slurm.submit("-N2", "-n16", "-p", "urgent", "--wrap", "sleep 1000")
    slurm.wait_for(urgent, JobState="RUNNING")
    for job in [*jobs.values(), *unrecorded]:
        slurm.wait_for(job, JobState="PENDING", Restarts="1")
    most = max(map(fits.evaluations_in, jobs)) + 5
    Path("end.ini").write_text(f"max-evals = {most}\n")
    slurm.run("scancel", urgent)
    ardent("fit", out="whole", max_evals=most, ranks=2, plain=False, **fit)
    for out, job in jobs.items():
        assert slurm.end_of(job) == ("COMPLETED", 0, 1)
        fits.assert_same_fit("whole", out)
    for job in unrecorded:  # a pre-emption does not excuse the next run's failure
        assert slurm.end_of(job)[::2] == ("FAILED", 1)
    assert not list(Path().glob(".ardent*"))


def test_cancelled_jobs_checkpoint_and_stay_cancelled(slurm, rng):
    fit, late = fits.gplvm(rng), late_program()
    jobs = [submit(slurm, launcher, program=late, out=f"run {launcher}", **fit) for launcher in [DEFAULT, *LAUNCHERS]]
    for job in jobs:
        wait_for_both_ranks(job)
    slurm.run("scancel", *jobs)
    for job, launcher in zip(jobs, [DEFAULT, *LAUNCHERS]):
        assert slurm.end_of(job) == ("CANCELLED", 75, 0) and "requeueing" not in log_of(job)
        assert fits.evaluations_in(f"run {launcher}") > 1
    assert "with: srun --mpi=pmix" in log_of(jobs[0])


def test_a_killed_step_fails_though_an_earlier_model_is_there(slurm, rng):
    fit = slow_fit(rng)
    for launcher in LAUNCHERS:
        ardent("fit", out=launcher, **{**fit, "max_evals": 1})
    jobs = [submit(slurm, launcher, out=launcher, **fit) for launcher in LAUNCHERS]
    for job in jobs:
        wait_until(lambda: "of memory" in log_of(job), "the fit to open")
        slurm.run("scancel", "--signal=KILL", f"{job}.0")
    for job in jobs:
        state, _, requeues = slurm.end_of(job)
        assert (state, requeues) == ("FAILED", 0) and "did not record its end" in log_of(job)


def test_the_hard_time_limit_requeues_but_not_twice_in_a_row(slurm, rng):
    """The ranks miss the warning. Slurm looks at the clock every 30 s, so all jobs time out together."""
    fit, late = dict(fits.gplvm(rng), max_time="none"), late_program()
    stuck = write_program("stuck", f"trap '' TERM\n{SIGN_IN}\nexec sleep 1000")
    unwarned = ("--time=10", "--signal=B:CONT@1")
    saved = [submit(slurm, launcher, *unwarned, program=late, out=launcher, **fit) for launcher in LAUNCHERS]
    killed = [submit(slurm, launcher, *unwarned, program=stuck) for launcher in LAUNCHERS]
    again = submit(slurm, DEFAULT, "--hold", *unwarned, program=late, out="again", **fit)
    Path(f".ardent-sandbox-{again}.timeout").touch()
    slurm.run("scontrol", "release", again)
    for job in [*saved, *killed, again]:
        wait_for_both_ranks(job)
    slurm.run("scontrol", "hold", ",".join([*saved, *killed]))  # a second run would remove the mark
    for job in [*saved, *killed, again]:
        slurm.run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    for job in [*saved, *killed]:
        slurm.wait_for(job, Restarts="1")
        assert Path(f".ardent-sandbox-{job}.timeout").exists()
    assert slurm.end_of(again) == ("TIMEOUT", 75, 0) and "twice in a row" in log_of(again)
    for job, launcher in zip(saved, LAUNCHERS):
        wait_until(lambda: "go on with" in log_of(job), "the last checkpoint")
        assert fits.evaluations_in(launcher) > 1


def test_the_default_launcher_is_one_that_works(slurm, rng):
    """Without -n, both start a rank on every core of the job."""
    line = ["-N2", "--mincpus=2", JOBS / "fit.sbatch", *arguments(max_evals=3, **fits.gplvm(rng))]
    no_pmix = write_program("bin/srun", '[ "$1" = --mpi=pmix ] && exit 1\nexec /usr/bin/srun "$@"')
    by_srun = slurm.submit(*line, "--out", "one")
    by_mpirun = slurm.submit(*line, "--out", "two", PATH=f"{Path(no_pmix).parent}:{slurm.env['PATH']}")
    for job, launcher in ((by_srun, "srun"), (by_mpirun, "mpirun")):
        assert slurm.end_of(job) == ("COMPLETED", 0, 0)
        assert re.search(rf"with: .*\b{launcher}\b", log_of(job)) and "on 4 ranks" in log_of(job)
