"""A real two-node Slurm (cluster/slurm.sh), and stand-ins for the program that its jobs run."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.program import ARDENT, ENV, PROJECT, wait_until, write_program

JOBS, SANDBOX = PROJECT / "jobs", PROJECT / "tests/cluster/slurm.sh"
LAUNCHERS = ["mpirun", "srun --mpi=pmix"]


class Slurm:
    def __init__(self, folder):
        outside = ("SLURM_", "SBATCH_", "SQUEUE_", "SRUN_", "ARDENT", "OMPI_MCA_oob")
        self.env = {name: value for name, value in ENV.items() if not name.startswith(outside)}
        self.env.update(ARDENT=str(ARDENT), OMPI_MCA_btl="self,tcp")
        self.inside = [str(SANDBOX), "run", folder]

    def run(self, *line, status=0, **env):
        done = subprocess.run([*self.inside, *map(str, line)], env={**self.env, **env}, text=True, timeout=120,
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
        unfinished = ("PENDING", "RUNNING", "SIGNALING", "COMPLETING")  # a signal on its way hides RUNNING
        wait_until(lambda: self.show(job)["JobState"] not in unfinished, "its end", 120)
        shown = self.show(job)
        return shown["JobState"], int(shown["ExitCode"].split(":")[0]), int(shown["Restarts"])


@contextlib.contextmanager
def running_slurm():
    """A cluster for one test. Whatever still runs in it ends with the test."""
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "ip")
    if os.geteuid() != 0 or not all(shutil.which(name, path=ENV["PATH"] + ":/usr/sbin") for name in programs):
        pytest.skip("needs root, and the packages of: jobs/packages.sh cluster")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # short enough for the name of a socket
        slurm = Slurm(folder)
        with subprocess.Popen([SANDBOX, "up", folder], env=slurm.env, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as cluster:
            if cluster.stdout.readline() != "up\n":
                assert cluster.wait() == 77
                pytest.skip("needs a kernel that allows namespaces")
            yield slurm
    for path in sorted(Path().glob("slurm-*.out")):
        print(path, path.read_text(), sep="\n")  # shown when the test has failed


def log_of(job):
    path = Path(f"slurm-{job}.out")
    return path.read_text() if path.exists() else ""


SIGN_IN = 'touch "began-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}-$PMIX_RANK"'


def wait_for_both_ranks(job, restarts=0):
    """Of a stand-in that runs SIGN_IN."""
    wait_until(lambda: len(list(Path().glob(f"began-{job}-{restarts}-*"))) == 2, "both ranks", 120)


def late_program():
    """ardent, held up until 3 s after SIGTERM: longer than mpirun would let its ranks live."""
    return write_program("late", f'[ "$1" = --version ] && exec "{ARDENT}" "$1"\n'
                                 f'trap stopped=yes TERM\n{SIGN_IN}\nuntil [ "$stopped" ]; do sleep 0.3; done\n'
                                 f'sleep 3\nexec "{ARDENT}" "$@" --max-time 0')
