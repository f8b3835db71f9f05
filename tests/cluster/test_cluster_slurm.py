"""The job scripts, under a real Slurm. See test_cluster_nodes.py for jobs on two nodes."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pandas
import pytest

from support import fits
from support.program import ARDENT, ardent, arguments, same_bits, wait_until, write_program
from support.slurm import JOBS, LAUNCHERS, SIGN_IN, late_program, log_of, running_slurm, wait_for_both_ranks

pytestmark = pytest.mark.plain

AWKWARD = "a b/it's \"$HOME\" *"


@pytest.fixture
def slurm():
    with running_slurm() as cluster:
        yield cluster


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
    ardent("fit", out="whole", max_evals=most, ranks=2, plain=False, **fit)
    for job, _, out in jobs:
        assert slurm.end_of(job) == ("COMPLETED", 0, 1)
        assert re.search("Stopped on request.*run 2 begins.*resuming after", log_of(job), re.DOTALL)
        fits.assert_same_fit("whole", out)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_cancelled_job_checkpoints_and_stays_cancelled(slurm, rng, launcher):
    job = slurm.submit("-n", 2, JOBS / "fit.sbatch", *arguments(out="run", **fits.gplvm(rng)), ARDENT=late_program(),
                       ARDENT_LAUNCHER=launcher)
    wait_for_both_ranks(job)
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
    """One rank already has its handler."""
    loading = write_program("loading", f"[ $PMIX_RANK = 0 ] && trap '' USR1\n{SIGN_IN}\nexec sleep 100")
    job = slurm.submit("-n", 2, JOBS / "fit.sbatch", ARDENT=loading, ARDENT_LAUNCHER=launcher)
    wait_for_both_ranks(job)
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    slurm.wait_for(job, Restarts="1")


def recorder(path):
    """Stands in for ardent, and notes where it lies and what it was given."""
    note = "import json, sys; json.dump(sys.argv[2:], open(sys.argv[1], 'w'))"
    return write_program(path, f'/usr/bin/python3 -c "{note}" "$SLURM_JOB_ID.json" "$0" "$@"\n'
                               'echo 0 >"$ARDENT_STATUS_FILE"')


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
        assert line == ["fit", "--resume", "--max-time", "--grace", "47", *words]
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


def test_only_the_programs_record_says_that_work_is_finished(slurm, rng):
    """For a fit, a sweep and a share, whatever the launcher says."""
    careless = write_program("careless", '[ "$1" = starts ] && "${@:2}"\nexit 0')
    clumsy = write_program("clumsy", '"$@"\nexit 3')
    fit = arguments(max_evals=3, **fits.gplvm(rng))
    ardent("fit", *fit, out="run")
    unstarted = [slurm.submit(*script, *fit, "--out", "run", ARDENT_LAUNCHER=careless)
                 for script in ([JOBS / "fit.sbatch"], [JOBS / "sweep.sbatch"], ["--array=0", JOBS / "sweep.sbatch"])]
    line = [JOBS / "fit.sbatch", *fit]
    stopped = slurm.submit(*line, "--out", "early", "--max-time", 0, ARDENT_LAUNCHER=f"{careless} starts")
    refused = slurm.submit(*line, "--out", "/dev/null/run", ARDENT_LAUNCHER=f"{careless} starts")
    done = slurm.submit(*line, "--out", "done", ARDENT_LAUNCHER=clumsy)
    assert [slurm.end_of(job) for job in unstarted] == [("FAILED", 1, 0)] * 3
    assert slurm.end_of(refused) == ("FAILED", 2, 0) and slurm.end_of(done) == ("COMPLETED", 0, 0)
    wait_until(lambda: "work is left: requeueing" in log_of(stopped), "the requeue")
    assert Path("early/model.h5").exists()


def test_the_users_environment_hides_neither_the_settings_nor_the_time_limit(slurm):
    shutil.copytree(JOBS, "mine")
    with open("mine/site.sh", "a") as site:
        site.write("ARDENT_MARGIN=100\nexport SQUEUE_ACCOUNT=nobody\n")
    filters = dict(SQUEUE_PARTITION="other", SQUEUE_STATES="PD", SQUEUE_USERS="nobody", SQUEUE_NAMES="x",
                   SQUEUE_FORMAT2="JobID", SLURM_TIME_FORMAT="relative")
    program = recorder("ardent")
    jobs = [slurm.submit("-t", 9, f"mine/{name}.sbatch", ARDENT=program, **filters) for name in ("fit", "sweep")]
    for job in jobs:
        assert 380 < int(recorded(slurm, job)[4]) <= 440


def test_the_settings_reach_the_ranks_after_a_restricted_export(slurm):
    shutil.copytree(JOBS, "mine")
    program = write_program("ardent", 'echo "rank sees $FROM_SITE"\necho 0 >"$ARDENT_STATUS_FILE"')
    with open("mine/site.sh", "a") as site:
        site.write(f"export FROM_SITE=this\nARDENT={program} ARDENT_LAUNCHER=srun\n")
    job = slurm.submit("-N2", "--export=PATH,SLURM_CONF", "mine/fit.sbatch")
    assert slurm.end_of(job) == ("COMPLETED", 0, 0) and log_of(job).count("rank sees this") == 2


def test_an_unshielded_mpirun_gives_only_its_own_grace(slurm):
    """As where env is too old for --block-signal."""
    write_program("bin/env", '[[ $1 = --block-signal* ]] && exit 125\nexec /usr/bin/env "$@"')
    job = slurm.submit(JOBS / "fit.sbatch", ARDENT=recorder("ardent"), PATH=f"{Path.cwd()}/bin:{slurm.env['PATH']}")
    grace = {"4": "2", "5": "0.25"}[re.search(r"\) (\d)", slurm.run("mpirun", "--version"))[1]]
    assert recorded(slurm, job)[5:] == ["--grace", grace]


def at_a_terminal(slurm, *line, typed=""):
    """What srun --pty shows."""
    keyboard, terminal = pty.openpty()
    subprocess.Popen([*slurm.inside, "timeout", "--foreground", "-k5", "90", "srun", "--pty", *map(str, line)],
                     env=slurm.env, stdin=terminal, stdout=terminal, stderr=terminal)
    os.close(terminal)
    os.write(keyboard, typed.encode())
    shown = b""
    with open(keyboard, "rb", buffering=0) as screen, contextlib.suppress(OSError):  # how a terminal ends
        while more := screen.read(4096):
            shown += more
    return shown.decode()


@pytest.mark.parametrize("mpi, tasks", [("pmix", 1), ("pmix", 2), ("none", 2)])
def test_commands_typed_in_an_interactive_shell(slurm, rng, mpi, tasks):
    fit = " ".join(arguments("fit", max_evals=3, **fits.gplvm(rng)))
    Path("typed").write_text(f'''echo "$("$ARDENT" --version)"; "$ARDENT" {fit} --out one </dev/null
                                 "$ARDENT" {fit} --out two; mpirun -n 2 "$ARDENT" {fit} --out three; exit''')
    said = at_a_terminal(slurm, f"--mpi={mpi}", "-n", tasks, "bash", "--norc", typed=". ./typed\n")
    assert "(file format" in said and re.findall(r"on (\d) rank", said) == ["1", "1", "2"], said


def test_the_program_itself_at_a_terminal_has_all_its_ranks(slurm, rng):
    fit = arguments("fit", out="run", max_evals=3, **fits.gplvm(rng))
    assert "on 2 ranks" in at_a_terminal(slurm, "--mpi=pmix", "-n", 2, ARDENT, *fit)


def test_one_task_runs_several_commands(slurm):
    said = slurm.run("srun", "--mpi=pmix", "-n", 1, "sh", "-ec", '"$ARDENT" --version; "$ARDENT" --version')
    assert said.count("(file format") == 2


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
    ardent("sweep", out="whole", plain=False, **sweep)

    assert slurm.end_of(one_job) == ("COMPLETED", 0, 1)
    assert slurm.end_of(collector) == ("COMPLETED", 0, 0) and slurm.show(collector)["Partition"] == "other"
    assert [slurm.end_of(f"{array}_{task}") for task in range(3)] == [("COMPLETED", 0, n) for n in (0, 0, 1)]
    assert "0 of 6 fits to run" in log_of(collector)
    whole, together, shared = (pandas.read_csv(f"{out}/sweep.csv") for out in ("whole", "one job", AWKWARD))
    assert shared.equals(whole) and same_bits(f"{AWKWARD}/best", "whole/best")
    pandas.testing.assert_frame_equal(together, whole, rtol=1e-9)


def test_an_array_is_cancelled_when_its_collector_is_refused(slurm):
    write_program("bin/sbatch", '[[ $* = *--dependency* ]] && exit 1\nexec /usr/bin/sbatch "$@"')
    slurm.run(JOBS / "sweep-array.sh", 2, "--hold", "--", "x", status=1, SCANCEL_PARTITION="other",
              PATH=f"{Path.cwd()}/bin:{slurm.env['PATH']}")
    assert not slurm.run("squeue", "--noheader")


def test_a_malformed_array_submits_nothing(slurm):
    for words in [[], ["3"], ["3", "--"], ["0", "--", "x"], ["many", "--", "x"], ["3", "--out", "x"]]:
        assert "usage:" in slurm.run(JOBS / "sweep-array.sh", *words, status=2)
    assert not slurm.run("squeue", "--noheader")
