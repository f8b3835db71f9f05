import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.program import PROJECT, kill, start


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test works in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def rng():
    return np.random.default_rng(20261225)


@pytest.fixture
def launch():
    """Like start(), but a failed test leaves no endless fit behind."""
    jobs = []
    yield lambda *words, **options: jobs.append(start(*words, **options)) or jobs[-1]
    for job in jobs:
        if job.poll() is None:
            kill(job)


@pytest.fixture
def small_disk():
    """A tmpfs that only its holder has mounted, so that it goes when the holder does."""
    os.mkdir("disk")
    mount = "mount -t tmpfs -o size=3m none disk && echo mounted && cat"
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", mount], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as holder:
        answer = holder.stdout.readline().strip()
        if answer != "mounted":
            pytest.skip(f"needs root, and a kernel that lets it mount a tmpfs: {answer}")
        yield Path(f"/proc/{holder.pid}/cwd/disk")


@pytest.fixture(scope="session")
def failing_disk(tmp_path_factory):
    library = tmp_path_factory.mktemp("disk") / "failing_disk.so"
    subprocess.run(["mpicc", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-shared", "-fPIC", "-o", library,
                    PROJECT / "tests/support/failing_disk.c", "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}
