"""Where the command and its launcher are, and the environment that they run in."""

import importlib.metadata
import os
import shlex
import shutil
import subprocess
from pathlib import Path

# The build puts the command here, with the path of its mpirun and the way to install its libraries.
SHIPPED = Path(__file__).parent / "shipped"

# With any of these, the command would take itself for one of the ranks that Python was started among.
LAUNCHER_VARIABLES = ("OMPI_COMM_WORLD_", "OMPI_MCA_orte_hnp_uri", "OMPI_MCA_orte_local_daemon_uri", "OMPI_MCA_ess",
                      "OMPI_MCA_pmix", "OMPI_UNIVERSE_SIZE", "PMIX_RANK", "PMIX_NAMESPACE", "PMIX_SERVER_", "PMI_",
                      "SLURM_STEP_NUM_TASKS")


def program() -> str:
    chosen = os.environ.get("ARDENT") or str(SHIPPED / "ardent")
    return os.path.abspath(shutil.which(chosen) or chosen)


def _shipped_text(name: str) -> str:
    path = SHIPPED / name
    return path.read_text().strip() if path.exists() else ""


def launcher(ranks: int) -> list[str]:
    """The words before the command's own. Ranks are not bound to cores, since several fits may run at once."""
    if ranks == 1:
        return []
    if os.environ.get("ARDENT_LAUNCHER"):
        return [*shlex.split(os.environ["ARDENT_LAUNCHER"]), "-n", str(ranks)]
    mpirun = shutil.which(_shipped_text("mpirun.txt")) or shutil.which("mpirun")
    if not mpirun:
        raise RuntimeError(f"ranks={ranks} needs Open MPI's mpirun, which is not on the PATH.\n"
                           + _shipped_text("needs.txt"))
    return [mpirun, "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]


def environment(ranks: int) -> dict[str, str]:
    # Notebooks in containers run as root. A lone rank has no use for UCX, which is slow to start.
    defaults = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"} if ranks > 1 else {
        "UCX_MEM_EVENTS": "no"}
    return defaults | {name: value for name, value in os.environ.items()
                       if not name.startswith(LAUNCHER_VARIABLES) and name != "ARDENT_STATUS_FILE"}


def option_table() -> str:
    """What `ardent --options` prints. This is the command's first run, so a missing library shows here."""
    try:
        done = subprocess.run([program(), "--options"], env=environment(1), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
    except OSError as why:
        raise ImportError(f"cannot run {program()}: {why.strerror}. Install the package with pip, or set ARDENT to a "
                          "build of the command.") from None
    if done.returncode != 0:
        advice = _shipped_text("needs.txt") if done.returncode == 127 else "Is ARDENT set to an earlier release?"
        raise ImportError(f"{program()} does not run: {done.stderr.strip()}\n{advice}")
    return done.stdout


def version() -> str:
    try:
        return importlib.metadata.version("ardent-gp")
    except importlib.metadata.PackageNotFoundError:
        return "uninstalled"
