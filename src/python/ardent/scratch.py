"""The temporary folder of a call. It holds a copy of the data, so it goes however Python ends."""

import contextlib
import functools
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from ardent.file_names import FOLDER_PREFIX

PID_FILE = "pid"  # of the command, while it runs

# With any of these, mpirun finds other machines by itself.
HOST_LISTS = ("PBS_NODEFILE", "PE_HOSTFILE", "LSB_JOBID", "OMPI_MCA_orte_default_hostfile",
              "PRTE_MCA_prte_default_hostfile")

# It reads the folders' paths until Python dies, then stops their runs and removes them. It is no child of Python,
# since joblib kills a worker with all its descendants, and is deaf to the signals that a scheduler sends to all.
WATCHDOG = f"""trap '' HUP INT TERM USR1
clear_up() {{
    read -r pid <"$1/{PID_FILE}" && kill "$pid"
    rm -rf -- "$1"
    for _ in $(seq 60); do kill -0 "$pid" || break; sleep 0.5; done
    rm -rf -- "$1"
}}
exec 3<&0
{{
    while IFS= read -r new <&3; do
        for old; do shift; [ -d "$old" ] && set -- "$@" "$old"; done
        set -- "$@" "$new"
    done
    for folder; do clear_up "$folder" & done
}} &
"""


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a call as Ctrl-C does, and then Python."""


@functools.cache
def _watchdog() -> int:
    """The pipe to this process's own."""
    theirs, ours = os.pipe()
    with open(theirs, "rb") as paths:
        subprocess.run(["/bin/sh", "-c", WATCHDOG], stdin=paths, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       cwd="/", start_new_session=True, check=True)
    return ours


def _forget_watchdog() -> None:
    if _watchdog.cache_info().currsize:
        os.close(_watchdog())
        _watchdog.cache_clear()


os.register_at_fork(after_in_child=_forget_watchdog)


def _watch(folder: str) -> None:
    try:
        os.write(_watchdog(), os.fsencode(folder) + b"\n")
    except BrokenPipeError:  # it was killed
        _forget_watchdog()
        os.write(_watchdog(), os.fsencode(folder) + b"\n")


@contextlib.contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """A scheduler may kill what is left of a job as soon as Python has ended, so Python clears up first."""
    def unwind(number: int, frame: object) -> None:
        raise Terminated

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, unwind)
    try:
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise


def _may_run_elsewhere() -> bool:
    """Whether ranks may start on another machine. salloc's shell is on none of its job's nodes."""
    is_on_the_only_node = os.environ.get("SLURM_JOB_NUM_NODES") == "1" and "SLURMD_NODENAME" in os.environ
    return (any(map(os.environ.get, ("ARDENT_LAUNCHER", *HOST_LISTS)))
            or ("SLURM_JOB_NUM_NODES" in os.environ and not is_on_the_only_node))


@contextlib.contextmanager
def scratch_folder(ranks: object = 1) -> Iterator[Path]:
    """For ranks on other machines it is in the working folder, which they share, unlike /tmp."""
    parent = os.getcwd() if ranks != 1 and _may_run_elsewhere() else None
    with _unwinding_on_sigterm(), tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, dir=parent) as folder:
        _watch(os.path.abspath(folder))
        yield Path(folder).absolute()
