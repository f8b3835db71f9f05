"""A wheel ships the command, and says how to get what is missing."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.program import ARDENT, BUILD, PROJECT, ardent, write_program

OWN_ENV = {name: value for name, value in os.environ.items() if name not in ("ARDENT", "PYTHONPATH")}
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
WHEEL = [*PIP, "wheel", "--no-deps", "--no-build-isolation"]


def run(*words, status=0, **env):
    done = subprocess.run(words, capture_output=True, text=True, env={**OWN_ENV, **env})
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout + done.stderr


def test_a_wheel_works_on_its_own_and_names_a_library_that_has_gone(scratch):
    run(*WHEEL, PROJECT, BUILD=os.path.relpath(BUILD, PROJECT))
    [wheel] = Path().glob("ardent_gp-*-py3-none-linux_*.whl")
    assert "ardent/py.typed" in zipfile.ZipFile(wheel).namelist()
    run(*PIP, "install", "--no-deps", "--target", "site", wheel)
    script = ("import numpy, ardent; Y = numpy.sin(numpy.arange(40)[:, None] / 9 + numpy.arange(5));"
              "model = ardent.GPLVM(latent_dims=1, inducing=6, max_evals=20, ranks=2).fit(Y);"
              "print('version', ardent.__version__, ardent.__file__, model.embedding_.shape)")
    said = run(sys.executable, "-c", script, PYTHONPATH="site")
    assert f"version {ardent('--version').split()[1]} {scratch}/site/ardent/__init__.py (40, 1)" in said
    assert run("site/bin/ardent", "--version") == ardent("--version")
    assert os.access("site/share/ardent/jobs/sweep-array.sh", os.X_OK)

    shipped = Path("site/ardent/shipped/ardent")
    shipped.write_bytes(shipped.read_bytes().replace(b"libmatio.so", b"libnoway.so"))
    said = run(sys.executable, "-c", "import ardent", status=1, PYTHONPATH="site")
    assert "ImportError" in said and "libnoway.so" in said and "sudo apt-get install gcc" in said


def test_a_wheel_of_the_tarball_ships_its_own_command_after_an_editable_install(scratch):
    """The tarball has no .gitignore to hide what that left. In place of make, a script copies the built command."""
    run("make", "-s", "-C", PROJECT, "dist", f"BUILD={scratch}")
    shutil.unpack_archive(next(scratch.glob("ardent-*.tar.gz")), "unpacked")
    [root] = Path("unpacked").absolute().iterdir()
    write_program(root / "src/python/ardent/shipped/ardent", "echo stale")
    write_program("bin/make", f"install -D '{ARDENT}' build/ardent")
    run(*WHEEL, root, PATH=f"{scratch}/bin:{os.environ['PATH']}", BUILD="build")
    wheel = zipfile.ZipFile(next(scratch.glob("*.whl")))
    assert wheel.namelist().count("ardent/shipped/ardent") == 1 and wheel.read("ardent/shipped/ardent")[1:4] == b"ELF"


@pytest.mark.parametrize("lacking", ["mpicc", "matio.h"])
def test_a_build_that_lacks_something_says_how_to_install_it(scratch, lacking):
    failing = write_program("cc", f'case "$*" in *.c*) echo "fatal error: {lacking}: No such file"; exit 1;; esac;'
                                  f'exec {shutil.which("mpicc")} "$@"')
    said = run(*WHEEL, PROJECT, status=1, BUILD=str(scratch / "build"), MPICC=failing if "." in lacking else "no-mpicc")
    assert lacking in said and "Traceback" not in said
    assert all(words in said for words in ("sudo apt-get install gcc", "libmatio-dev", "conda install -c conda-forge"))
