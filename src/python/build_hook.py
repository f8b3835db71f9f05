"""Compiles the command for a wheel, with the project's own Makefile."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def toolchain_environment() -> dict[str, str]:
    """A notebook's %pip runs in a conda environment without activating it."""
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
    prefix = Path(sys.base_prefix)
    if (prefix / "conda-meta").is_dir() and (prefix / "bin/ompi_info").exists():
        environment |= {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    return environment


def install_commands(root: Path) -> str:
    """From the lists that the project's own scripts install."""
    debian = subprocess.run(["/bin/sh", root / "jobs/packages.sh", "--list", "build"], check=True,
                            capture_output=True, text=True).stdout.split()
    listed = (root / "jobs/environment.yml").read_text().partition("dependencies:")[2]
    conda = [f"'{name}'" if re.search("[<>*]", name) else name for name in re.findall(r"- (\S+)", listed)
             if not name.startswith(("python", "pip"))]
    return ("One of these installs the compiler and libraries that ardent needs. Then run pip install again.\n"
            f"  On Debian or Ubuntu:  sudo apt-get install {' '.join(debian)}\n"
            f"  In a conda environment, without root:  conda install -c conda-forge {' '.join(conda)}\n"
            "For a cluster's modules, see docs/install.md.")


def compile_command(root: Path, environment: dict[str, str]) -> Path:
    """In the folder that make would use, so that a clone which is built already is not built again."""
    def refuse(cause: str) -> SystemExit:
        return SystemExit(f"\nardent: error: {cause}\n\n{install_commands(root)}\n")

    for tool in ("make", environment.get("MPICC", "mpicc")):
        if not shutil.which(tool.split()[0], path=environment["PATH"]):
            raise refuse(f"{tool} is needed to compile the command, and is not on the PATH")
    target = f"{environment.get('BUILD', 'build')}/ardent"
    done = subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", target], cwd=root, env=environment,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if done.returncode != 0:
        lines = done.stdout.splitlines()
        raise refuse("\n".join(["the command did not compile. make said:", *lines[:8], *lines[8:][-8:]]))
    return root / target


class CommandHook(BuildHookInterface):  # type: ignore[type-arg]  # its arguments differ by release
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root, environment = Path(self.root), toolchain_environment()
        command = compile_command(root, environment)
        self._folder = tempfile.TemporaryDirectory()
        shipped = Path(self._folder.name)
        subprocess.run(["strip", "--strip-debug", "-o", shipped / "ardent", command], check=True, env=environment)
        (shipped / "needs.txt").write_text(install_commands(root))
        compiler = shutil.which(environment.get("MPICC", "mpicc").split()[0], path=environment["PATH"])
        (shipped / "mpirun.txt").write_text(str(Path(compiler or "").with_name("mpirun")))
        if version == "editable":
            shutil.copytree(shipped, root / "src/python/ardent/shipped", dirs_exist_ok=True)
        else:
            build_data["force_include"][str(shipped)] = "ardent/shipped"
        # The package has its own copy, so that it never runs another release that comes first on the PATH.
        build_data["shared_scripts"][str(shipped / "ardent")] = "ardent"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
