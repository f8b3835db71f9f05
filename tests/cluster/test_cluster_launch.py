"""Launchers, and one fit across three hosts."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import fits
from support.program import ARDENT, ENV, PROJECT, ardent, finish, kill, refusal, start
from support.ranks import pid_of_rank

HOSTS = PROJECT / "tests/cluster/hosts.sh"


@pytest.mark.parametrize("count, index, more", [("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", {}),
                                                ("PMI_SIZE", "PMI_RANK", {"PMI_FD": "0"})], ids=["srun", "hydra"])
def test_separate_copies_are_refused_once(rng, count, index, more):
    fit = dict(fits.gplvm(rng), out="run")
    assert "3 separate copies" in refusal("fit", env={count: "3", index: "0", **more}, **fit)
    assert ardent("fit", env={count: "3", index: "2", **more}, status=2, **fit) == ""
    assert not os.path.exists("run")


def test_a_lone_run_keeps_nothing_in_the_temporary_folder(rng):
    """Not even while it runs: a kill would leave it, and lone runs would remove it under each other."""
    os.mkdir("temporary")
    env = {"TMPDIR": os.path.abspath("temporary")}
    job = start("fit", out="run", checkpoint_every=0, env=env, **fits.long_gplvm(rng))
    try:
        fits.wait_for_steps("run")
        assert os.listdir("temporary") == []
        job.terminate()
        finish(job, 75)
    finally:
        kill(job)
    assert os.listdir("temporary") == []


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_exit_status_is_recorded(rng, ranks):
    fit = dict(fits.gplvm(rng), out="run", resume=True, max_evals=5, ranks=ranks)
    for status, more in [(75, dict(max_time=0)), (0, {}), (2, dict(inducing="some"))]:
        ardent("fit", status=status, env={"ARDENT_STATUS_FILE": "status"}, **{**fit, **more})
        assert Path("status").read_text() == f"{status}\n"
    assert "cannot write the exit status" in ardent("--version", env={"ARDENT_STATUS_FILE": "absent/status"})


@pytest.fixture
def hosts():
    probe = subprocess.run([HOSTS, "run", "hostname"], env=ENV, capture_output=True, text=True, timeout=60)
    if probe.returncode == 77:
        pytest.skip(f"needs root, iproute2 and a kernel that allows network namespaces: {probe.stderr.strip()}")
    assert len(set(probe.stdout.split())) == 3, probe.stderr


@pytest.mark.plain
@pytest.mark.parametrize("linalg, env", [("scalapack", {}), ("lapack", {"OMPI_MCA_coll_han_reproducible": "0"})],
                         ids=["command", "library"])
def test_the_bits_do_not_depend_on_how_ranks_lie_over_hosts(hosts, rng, linalg, env):
    """A caller of the library starts MPI without that variable."""
    fit = dict(fits.gplvm(rng, 300), inducing=140, linalg=linalg, max_evals=3)
    for layout in ("3 3", "2 2 2"):
        ardent("run", ARDENT, "fit", out=layout, program=HOSTS, env={"LAYOUT": layout, **env}, **fit)
    fits.assert_same_fit("3 3", "2 2 2")


@pytest.mark.plain
def test_a_remote_rank_is_killed_and_the_fit_resumed(hosts, rng):
    fit = fits.long_gplvm(rng)
    job = start("run", ARDENT, "fit", out="run", checkpoint_every=0, program=HOSTS, **fit)
    try:
        fits.wait_for_steps("run")
        ranks = [pid_of_rank(job, rank) for rank in range(3)]
        assert len({os.readlink(f"/proc/{pid}/ns/net") for pid in [job.pid, *ranks]}) == 4
        os.kill(ranks[2], signal.SIGKILL)
        assert job.wait(60) not in (0, 75)
    finally:
        kill(job)
    ardent("run", ARDENT, "resume", "run", max_time=0, program=HOSTS, status=75)
    most = fits.evaluations_in("run") + 5
    ardent("run", ARDENT, "resume", "run", max_evals=most, program=HOSTS)
    ardent("run", ARDENT, "fit", out="whole", program=HOSTS, **{**fit, "max_evals": most})
    fits.assert_same_fit("whole", "run")
