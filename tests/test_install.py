"""The installed tool and library, and a build from the tarball with clang as an ordinary user."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from support.program import BUILD, ENV, PROJECT, ardent, load

pytestmark = pytest.mark.plain

OWN_ENV = {name: value for name, value in ENV.items() if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}


def run(*words, env=None, **options):
    done = subprocess.run(words, capture_output=True, text=True, env={**OWN_ENV, **(env or {})}, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def make(*words):
    return run("make", "-s", "-C", PROJECT, f"BUILD={os.path.relpath(BUILD, PROJECT)}", *words)


def test_the_documented_example_runs_against_the_installed_library(scratch):
    prefix = scratch / "prefix"
    make("install", f"PREFIX={prefix}")
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", (PROJECT / "docs/reference/api.md").read_text(), re.S)[1])
    flags = run("pkg-config", "--cflags", "--libs", "ardent", env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    run("mpicc", "-std=c11", "-Wall", "-Wextra", "-Werror", "example.c", *flags.split(), "-lm", "-o", "example")
    said = ardent(program="./example", ranks=2)
    assert float(re.search(r"missing entry is (\S+)\.\n", said)[1]) == pytest.approx(np.sin(3), abs=0.02)
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libardent.so").split()
    declared = re.findall(r"\b(ardent_\w+)\(", (prefix / "include/ardent.h").read_text())
    assert sorted(exported) == sorted(declared)


def test_a_staged_install_is_whole_and_uninstall_leaves_no_file(scratch):
    where = [f"DESTDIR={scratch}/a stage", "PREFIX=/opt/ardent"]
    make("install", *where)
    root = scratch / "a stage/opt/ardent"
    assert "prefix=/opt/ardent\n" in (root / "lib/pkgconfig/ardent.pc").read_text()
    assert (root / "share/ardent/configs/gplvm.ini").exists()
    assert os.access(root / "share/ardent/jobs/fit.sbatch", os.R_OK)
    page = (root / "share/man/man1/ardent.1").read_text().replace("\\-", "-")
    assert all(f".B {name}" in page for name in re.findall(r"^  (--[a-z-]+)", ardent("sweep", "--help"), re.M))
    assert "](" not in page
    make("uninstall", *where)
    assert [path for path in root.rglob("*") if not path.is_dir()] == []


def test_one_blas_thread_behind_another_librarys_header():
    Path("cblas.h").write_text("/* As the reference BLAS's, this does not mention OpenBLAS. */")
    Path("count.c").write_text("""#include "linalg/threads.h"
        int openblas_get_num_threads(void);
        void openblas_set_num_threads(int);
        int main(void) {
            openblas_set_num_threads(2);
            linalg_limit_threads();
            return openblas_get_num_threads();
        }""")
    run("mpicc", "-I.", f"-I{PROJECT}/src", "count.c", PROJECT / "src/linalg/threads.c", "-lopenblas", "-o", "count")
    ardent(program="./count", env={"OPENBLAS_NUM_THREADS": "", "OMP_NUM_THREADS": ""}, status=1)
    ardent(program="./count", env={"OPENBLAS_NUM_THREADS": "", "OMP_NUM_THREADS": "2"}, status=2)


def test_the_tarball_builds_and_fits_with_its_source_gone():
    """With clang where there is one, and never as root."""
    make("dist")
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        tarball = shutil.copy(max(BUILD.glob("ardent-*.tar.gz")), home)
        user = dict(user="nobody", group="nogroup", extra_groups=[]) if os.geteuid() == 0 else {}
        compiler = {"OMPI_CC": "clang"} if shutil.which("clang") else {}
        script = """tar xzf "$1" && make -s -j2 -C ardent-*/ install WERROR=1 CFLAGS=-O0 PREFIX="$PWD/prefix"
            rm -r ardent-*/ && PATH=$PWD/prefix/bin:$PATH && ardent simulate --rows 100 --out y.h5
            mpirun -n 2 ardent fit prefix/share/ardent/configs/gplvm.ini --data y.h5:/Y --inducing 15 --out run"""
        run("sh", "-ec", script, "sh", tarball, cwd=home, env={"HOME": home, "TMPDIR": home, **compiler}, **user)
        assert load(f"{home}/run/model.h5", "active").sum() == 2
