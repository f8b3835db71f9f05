"""Launchers, and one fit across three hosts."""

import os
import signal
import subprocess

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


def test_a_lone_run_shares_no_session_folder_with_others(rng):
    """Lone runs would all get the same one, and each would remove it under the others."""
    os.mkdir("temporary")
    os.utime("temporary", (0, 0))
    ardent("fit", out="run", max_evals=1, env={"TMPDIR": os.path.abspath("temporary")}, **fits.gplvm(rng))
    assert os.stat("temporary").st_mtime == 0


@pytest.mark.plain
def test_a_remote_rank_is_killed_and_the_fit_resumed(rng):
    probe = subprocess.run([HOSTS, "run", "hostname"], env=ENV, capture_output=True, text=True, timeout=60)
    if probe.returncode == 77:
        pytest.skip(f"needs root, iproute2 and a kernel that allows network namespaces: {probe.stderr.strip()}")
    assert len(set(probe.stdout.split())) == 3, probe.stderr

    fit = fits.long_gplvm(rng, 3000)
    job = start("run", ARDENT, "fit", out="run", checkpoint_every=0, program=HOSTS, **fit)
    try:
        fits.wait_for_steps("run")
        ranks = [pid_of_rank(job, rank) for rank in range(3)]
        assert len({os.readlink(f"/proc/{pid}/ns/net") for pid in [job.pid, *ranks]}) == 4
        os.kill(ranks[2], signal.SIGKILL)
        finish(job, 128 + signal.SIGKILL, timeout=60)
    finally:
        kill(job)
    ardent("run", ARDENT, "resume", "run", max_time=0, program=HOSTS, status=75)
    most = fits.evaluations_in("run") + 5
    ardent("run", ARDENT, "resume", "run", max_evals=most, program=HOSTS)
    ardent("run", ARDENT, "fit", out="whole", program=HOSTS, **{**fit, "max_evals": most})
    fits.assert_same_fit("whole", "run")
