"""The job scripts, under a real Slurm on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pandas
import pytest

from support import fits
from support.program import ARDENT, ENV, PROJECT, ardent, arguments, same_bits, wait_until

pytestmark = pytest.mark.plain

JOBS, SANDBOX = PROJECT / "jobs", PROJECT / "tests/cluster/slurm.sh"
LAUNCHERS = ["mpirun", "srun --mpi=pmix"]
AWKWARD = "a b/it's \"$HOME\" *"


class Slurm:
    def __init__(self, folder):
        outside = ("SLURM_", "SBATCH_", "SQUEUE_", "SRUN_", "ARDENT")
        self.env = {name: value for name, value in ENV.items() if not name.startswith(outside)}
        self.env.update(SLURM_CONF=f"{folder}/slurm.conf", ARDENT=str(ARDENT))

    def run(self, *line, status=0, **env):
        done = subprocess.run([str(word) for word in line], env={**self.env, **env}, text=True, timeout=120,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == status, done.stdout
        return done.stdout.strip()

    def submit(self, *line, **env):
        return self.run("sbatch", "--parsable", *line, **env)

    def show(self, job):
        time.sleep(0.1)
        return dict(re.findall(r"(\w+)=(\S+)", self.run("scontrol", "show", "job", job)))

    def wait_for(self, job, **wanted):
        wait_until(lambda: wanted.items() <= self.show(job).items(), f"job {job} to reach {wanted}", 120)

    def end_of(self, job):
        """The final state, exit status and count of requeues."""
        wait_until(lambda: self.show(job)["JobState"] not in ("PENDING", "RUNNING", "COMPLETING"), "its end", 120)
        shown = self.show(job)
        return shown["JobState"], int(shown["ExitCode"].split(":")[0]), int(shown["Restarts"])


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        return one.getsockname()[1], two.getsockname()[1]


@pytest.fixture(scope="module")
def sandbox():
    programs = ("slurmctld", "slurmd", "sbatch", "munged")
    if os.geteuid() != 0 or not all(shutil.which(name, path=ENV["PATH"] + ":/usr/sbin") for name in programs):
        pytest.skip("needs root, and the packages of: jobs/packages.sh cluster")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # munge wants one that all can search
        slurm = Slurm(folder)
        try:
            slurm.run(SANDBOX, "up", folder, *free_ports())
            yield slurm
        finally:
            slurm.run(SANDBOX, "down", folder)


@pytest.fixture
def slurm(sandbox):
    yield sandbox
    sandbox.run("scancel", "--user=root")
    wait_until(lambda: not sandbox.run("squeue", "--noheader"), "the queue to empty")
    for path in sorted(Path().glob("slurm-*.out")):
        print(path, path.read_text(), sep="\n")  # shown when the test has failed


def log_of(job):
    return Path(f"slurm-{job}.out").read_text()


def write_program(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return str(path)


def wait_for_both_ranks():
    wait_until(lambda: len(list(Path().glob("began*"))) == 2, "both ranks")


def out_of_time_if(condition):
    """ardent, but with no time in the first run of a job that meets the condition."""
    return write_program("hurried", f'[[ -z $SLURM_RESTART_COUNT && {condition} ]] && set -- "$@" --max-time 0\n'
                                    f'exec "{ARDENT}" "$@"')


def test_a_warned_job_requeues_itself_and_ends_on_the_same_bits(slurm, rng):
    """Each is held while it is requeued, to give it an end. The two wait out Slurm's delay together."""
    fit, jobs = fits.long_gplvm(rng), []
    del fit["max_evals"]
    for launcher in LAUNCHERS:
        config, out = Path(f"{launcher}.ini"), f"{AWKWARD}/{launcher}"
        config.write_text("max-evals = 1000000000\n")
        job = slurm.submit("-n", 2, JOBS / "fit.sbatch", config, *arguments(out=out, checkpoint_every=0, **fit),
                           ARDENT_LAUNCHER=launcher)
        fits.wait_for_steps(out)
        slurm.run("scontrol", "hold", job)
        slurm.run("scancel", "--batch", "--signal=USR1", job)
        slurm.wait_for(job, Restarts="1")
        jobs.append((job, config, out))
    most = max(fits.evaluations_in(out) for _, _, out in jobs) + 5
    for job, config, _ in jobs:
        config.write_text(f"max-evals = {most}\n")
        slurm.run("scontrol", "release", job)
    ardent("fit", out="whole", max_evals=most, ranks=2, **fit)
    for job, _, out in jobs:
        assert slurm.end_of(job) == ("COMPLETED", 0, 1)
        assert re.search("Stopped on request.*run 2 begins.*resuming after", log_of(job), re.DOTALL)
        fits.assert_same_fit("whole", out)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_cancelled_job_checkpoints_and_stays_cancelled(slurm, rng, launcher):
    """The ranks are held up for longer than mpirun would let them live after SIGTERM."""
    late = write_program("late", 'trap stopped=yes TERM\ntouch "began$PMIX_RANK"\n'
                                 'until [ "$stopped" ]; do sleep 0.1; done\n'
                                 f'sleep 3\nexec "{ARDENT}" "$@" --max-time 0')
    job = slurm.submit("-n", 2, JOBS / "fit.sbatch", *arguments(out="run", **fits.gplvm(rng)), ARDENT=late,
                       ARDENT_LAUNCHER=launcher)
    wait_for_both_ranks()
    slurm.run("scancel", job)
    assert slurm.end_of(job) == ("CANCELLED", 75, 0)
    assert fits.evaluations_in("run") > 1 and "requeueing" not in log_of(job)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_real_failure_is_not_requeued(slurm, rng, launcher):
    killed = write_program("killed", '[ "$PMIX_RANK" = 1 ] && kill -KILL $$\nexec sleep 1000')
    line = ["-n", 2, JOBS / "fit.sbatch", *arguments(out="run", **fits.gplvm(rng))]
    bad_input = slurm.submit(*line, "--data", "absent.csv", ARDENT_LAUNCHER=launcher)
    lost_rank = slurm.submit(*line, ARDENT=killed, ARDENT_LAUNCHER=launcher)
    assert slurm.end_of(bad_input) == ("FAILED", 2, 0)
    assert log_of(bad_input).count("ardent: error:") == 1
    state, _, requeues = slurm.end_of(lost_rank)
    assert (state, requeues) == ("FAILED", 0) and "not requeued" in log_of(lost_rank)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_warning_before_the_program_has_loaded_is_no_failure(slurm, launcher):
    loading = write_program("loading", 'touch "began$PMIX_RANK"\nexec sleep 100')
    job = slurm.submit("-n", 2, JOBS / "fit.sbatch", ARDENT=loading, ARDENT_LAUNCHER=launcher)
    wait_for_both_ranks()
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    slurm.wait_for(job, Restarts="1")


def recorder(path):
    """Stands in for ardent, and notes where it lies and what it was given."""
    note = "import json, sys; json.dump(sys.argv[2:], open(sys.argv[1], 'w'))"
    return write_program(path, f'exec /usr/bin/python3 -c "{note}" "$SLURM_JOB_ID.json" "$0" "$@"')


def recorded(slurm, job):
    assert slurm.end_of(job) == ("COMPLETED", 0, 0)
    return json.loads(Path(f"{job}.json").read_text())


def test_the_time_left_and_the_arguments_reach_the_program(slurm):
    words = ["--out", AWKWARD, "", "two\nlines", "`id`;\\"]
    limits = {"1-08:09:00": 86400 + 8 * 3600 + 9 * 60, "2:00:00": 7200, "9": 540, "UNLIMITED": None}
    program = recorder("ardent")
    jobs = [slurm.submit("-t", limit, JOBS / "fit.sbatch", *words, ARDENT=program) for limit in limits]
    for job, seconds in zip(jobs, limits.values()):
        _, *line = recorded(slurm, job)
        given = line.pop(3)
        assert line == ["fit", "--resume", "--max-time", "--grace", "17", *words]
        assert seconds - 50 < int(given) <= seconds - 20 if seconds else given == "none"


def test_the_scripts_find_their_settings_and_the_program(slurm):
    """In a source tree, in an installation, and as a lone copy beside neither."""
    built, installed = recorder("the tree/build/ardent"), recorder("the prefix/bin/ardent")
    for folder in ("the tree/jobs", "the prefix/share/ardent/jobs"):
        shutil.copytree(JOBS, folder)
        with open(f"{folder}/site.sh", "a") as site:
            site.write(f"echo settings of {folder}\n")
    shutil.copy(JOBS / "sweep.sbatch", "mine.sbatch")
    bare, on_path = "/usr/bin:/bin", f"{Path(installed).parent}:/usr/bin:/bin"
    cases = [("the tree/jobs/fit.sbatch", dict(ARDENT="", PATH=bare), "the tree", built),
             ("the tree/jobs/fit.sbatch", dict(ARDENT="", PATH=on_path), "the tree", installed),
             ("the prefix/share/ardent/jobs/fit.sbatch", dict(ARDENT="", PATH=bare), "the prefix", installed),
             ("mine.sbatch", dict(ARDENT="", PATH=on_path), "the prefix", installed),
             ("mine.sbatch", dict(ARDENT=built, PATH=on_path), "the tree", built)]
    jobs = [slurm.submit(script, "--out", "/elsewhere/x.sbatch/y", **env) for script, env, _, _ in cases]
    lost = slurm.submit(JOBS / "fit.sbatch", ARDENT="absent")
    for job, (_, _, settings, program) in zip(jobs, cases):
        assert os.path.samefile(recorded(slurm, job)[0], program) and f"settings of {settings}" in log_of(job)
    assert slurm.end_of(lost) == ("FAILED", 2, 0) and "cannot find absent" in log_of(lost)


def test_srun_without_mpi(slurm, rng):
    line = [ARDENT, "fit", *arguments(out="run", max_evals=3, **fits.gplvm(rng))]
    said = slurm.run("srun", "--mpi=none", "-n", 2, *line, status=2)
    assert said.count("ardent: error: the launcher started 2 separate copies") == 1 and not os.path.exists("run")
    assert "on 1 rank," in slurm.run("srun", "--mpi=none", "-n", 1, *line)


def test_a_sweep_as_one_job_and_as_an_array(slurm, rng):
    """Both run out of time once: in the array the last task, whose number is also the array's."""
    sweep = dict(fits.sparse_gp(rng), inducing="3,5,8", folds=2, max_evals=20, ranks_per_fit=1)
    program = out_of_time_if("( $SLURM_ARRAY_TASK_ID = 2 || $SLURM_NTASKS = 2 )")
    one_job = slurm.submit("-n", 2, JOBS / "sweep.sbatch", *arguments(out="one job", **sweep), ARDENT=program)
    shutil.copytree(JOBS, "my jobs")
    with open("my jobs/site.sh", "a") as site:
        site.write("export SBATCH_PARTITION=other\n")
    said = slurm.run("my jobs/sweep-array.sh", 3, "-n", 1, "-J", "my sweep", "--", *arguments(out=AWKWARD, **sweep),
                     ARDENT=program)
    collector, array = re.search(r"scancel (\d+) (\d+)", said).groups()
    ardent("sweep", out="whole", **sweep)

    assert slurm.end_of(one_job) == ("COMPLETED", 0, 1)
    assert slurm.end_of(collector) == ("COMPLETED", 0, 0) and slurm.show(collector)["Partition"] == "other"
    assert [slurm.end_of(f"{array}_{task}") for task in range(3)] == [("COMPLETED", 0, n) for n in (0, 0, 1)]
    assert "0 of 6 fits to run" in log_of(collector)
    whole, together, shared = (pandas.read_csv(f"{out}/sweep.csv") for out in ("whole", "one job", AWKWARD))
    assert shared.equals(whole) and same_bits(f"{AWKWARD}/best", "whole/best")
    pandas.testing.assert_frame_equal(together, whole, rtol=1e-9)


@pytest.mark.parametrize("words", [[], ["3"], ["3", "--"], ["0", "--", "x"], ["many", "--", "x"], ["3", "--out", "x"]])
def test_a_malformed_array_submits_nothing(slurm, words):
    assert "usage:" in slurm.run(JOBS / "sweep-array.sh", *words, status=2)
    assert not slurm.run("squeue", "--noheader")
