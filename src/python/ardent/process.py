"""One run of the command: its messages, and its end however Python's comes."""

import contextlib
import numbers
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ardent import installation
from ardent.progress import Progress
from ardent.scratch import PID_FILE

BAD_INPUT, STOPPED_EARLY = 2, 75
ERROR, HINT, WARNING = "ardent: error: ", "  hint: ", "ardent: warning: "


@dataclass(frozen=True)
class Outcome:
    stopped_early: bool
    log: str
    warnings: list[str]


@contextlib.contextmanager
def _supervised(process: "subprocess.Popen[str]", folder: Path, is_launcher: bool) -> Iterator[None]:
    """The process has ended after this. A launcher is asked to end, since only it can reach its ranks."""
    try:
        (folder / PID_FILE).write_text(f"{process.pid}\n")
        yield
    finally:
        process.send_signal(signal.SIGTERM if is_launcher else signal.SIGKILL)
        while process.returncode is None:
            with contextlib.suppress(KeyboardInterrupt):
                process.communicate()
        (folder / PID_FILE).unlink(missing_ok=True)


def _stop_with_checkpoint(process: "subprocess.Popen[str]") -> None:
    """The signal is repeated, since a launcher drops it until its ranks are there."""
    print("ardent: stopping with a checkpoint. Interrupt again to stop at once.", file=sys.stderr)
    while process.returncode is None:
        process.send_signal(signal.SIGUSR1)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=0.5)


def _conclude(folder: Path, exit_status: int, log: str, reword: Callable[[str], str]) -> Outcome:
    """Goes by the command's own record of its status: a launcher's can be wrong."""
    said = (folder / "errors").read_text("utf-8", "replace").splitlines()
    record = folder / "status"
    status = int(record.read_text()) if record.exists() and record.stat().st_size else None
    if status in (0, STOPPED_EARLY):
        return Outcome(status == STOPPED_EARLY, log,
                       [reword(line.removeprefix(WARNING)) for line in said if line.startswith(WARNING)])
    message = "\n".join(reword(line.removeprefix(ERROR)) for line in said if line.startswith((ERROR, HINT)))
    if not message:
        ending = f"was killed by signal {-exit_status}" if exit_status < 0 else f"ended with status {exit_status}"
        message = "\n".join([f"ardent {ending}, and gave no result.", *said[-20:]])
    raise (ValueError if status == BAD_INPUT else RuntimeError)(message)


def run(words: Sequence[str], folder: Path, progress: Progress, reword: Callable[[str], str], ranks: object = 1,
        keeps_checkpoint: bool = False) -> Outcome:
    """Runs in `folder`, so that messages call the tables there by their bare names. Messages pass `reword`."""
    if not isinstance(ranks, numbers.Integral) or isinstance(ranks, bool) or int(ranks) < 1:
        raise ValueError(f"ranks takes a whole number of at least 1, not {ranks!r}")
    launcher = installation.launcher(int(ranks))
    environment = installation.environment(int(ranks)) | {"ARDENT_STATUS_FILE": str(folder / "status")}
    log = []
    # In a session of its own, or the terminal's Ctrl-C would reach mpirun, which kills its ranks.
    with open(folder / "errors", "wb") as errors, contextlib.closing(progress), subprocess.Popen(
            [*launcher, installation.program(), *words], cwd=folder, env=environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", errors="replace",
            start_new_session=True) as process, _supervised(process, folder, bool(launcher)):
        try:
            log = [line for line in process.stdout or () if not progress.takes(line)]
            process.wait()
        except KeyboardInterrupt:
            progress.close()
            if keeps_checkpoint:
                _stop_with_checkpoint(process)
            raise
    return _conclude(folder, process.returncode, "".join(log), reword)
