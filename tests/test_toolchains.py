"""That objects are those of the toolchain asked for; and conda-forge's, which is kept apart from the system's."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.program import BUILD, ENV, PROJECT, write_program

pytestmark = pytest.mark.plain

GLIBC = re.compile(r"lib(c|m|dl|rt|util|pthread|resolv)\.so")
BARE_ENV = {"PATH": "/usr/bin:/bin", "HOME": str(Path.home())}


def run(*words, status=0, env=BARE_ENV):
    done = subprocess.run(words, capture_output=True, text=True, env=env)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout + done.stderr


@pytest.fixture
def conda():
    prefix = ENV.get("CONDA_PREFIX")
    if not prefix or not Path(prefix, "bin/mpicc").exists():
        pytest.skip("needs the environment of jobs/environment.yml to be active")
    return Path(prefix).resolve()


def test_every_header_is_the_environments_or_ours(conda):
    sources = [path.relative_to(PROJECT) for path in (PROJECT / "src").rglob("*.c")]
    listed = "".join((BUILD / source.with_suffix(".d")).read_text() for source in sources)
    outside = {Path(name).resolve() for name in set(re.findall(r"^(/\S+):$", listed, re.M))}
    assert {"stdio.h", "mpi.h", "hdf5.h", "matio.h", "ini.h", "csv.h", "philox.h"} <= {path.name for path in outside}
    assert [path for path in outside if not path.is_relative_to(conda)] == []


@pytest.mark.parametrize("product", ["ardent", "libardent.so"])
def test_every_library_is_the_environments_with_no_variable_set(conda, product):
    found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", BUILD / product)))
    assert "libmpi.so.40" in found
    assert [name for name, path in found.items()
            if not GLIBC.match(name) and not Path(path).resolve().is_relative_to(conda)] == []


def test_a_change_of_toolchain_rebuilds_the_objects(conda, scratch):
    target = scratch / "src/base/error.o"
    make = ["make", "-s", "-C", PROJECT, f"BUILD={scratch}", target]
    active = {**BARE_ENV, "PATH": f"{conda}/bin:{BARE_ENV['PATH']}", "CONDA_PREFIX": str(conda)}
    if not os.path.exists("/usr/bin/mpicc"):
        pytest.skip("needs the system's toolchain too")
    for env, by_conda in [(active, True), (BARE_ENV, False), (active, True), ({**active, **BARE_ENV}, False)]:
        run(*make, env=env)
        assert (b"conda" in re.search(rb"GCC: \(.*?\)", target.read_bytes())[0]) == by_conda
    built = target.stat().st_mtime_ns
    run(*make)
    assert target.stat().st_mtime_ns == built


def test_objects_follow_the_compiler_and_the_flags_and_nothing_else(scratch):
    target = scratch / "src/base/error.o"
    env = {name: ENV[name] for name in ("PATH", "HOME", "CONDA_PREFIX") if name in ENV}
    other = write_program("other-mpicc", 'exec mpicc "$@"')

    def is_rebuilt(*words, **variables):
        before = target.exists() and target.stat().st_mtime_ns
        run("make", "-s", "-C", PROJECT, f"BUILD={scratch}", target, *words, env=env | variables)
        return target.stat().st_mtime_ns != before

    assert is_rebuilt() and not is_rebuilt() and not is_rebuilt("WERROR=1")
    assert not is_rebuilt(OMPI_CC="env " + run("mpicc", "--showme:command", env=env).strip())  # as with ccache
    for change in (dict(MPICC=other), dict(CFLAGS="-O0 -DNOTE='a b'"), dict(CPPFLAGS="-DX"), dict(LDFLAGS="-s"),
                   dict(LIB_CFLAGS="-I/opt"), dict(LIB_LIBS="-lz")):
        env |= change
        assert is_rebuilt() and not is_rebuilt(), change
    plan = ["make", "-n", "-C", PROJECT, f"BUILD={scratch}", "install"]
    assert str(target) + "\n" not in run(*plan) and str(target) + "\n" in run(*plan, "CFLAGS=-O1")


def test_a_download_with_the_wrong_checksum_installs_nothing(scratch):
    write_program("bin/curl", "echo some other file >source.tar.gz")
    os.mkdir("prefix")
    env = {"PATH": f"{scratch}/bin:{BARE_ENV['PATH']}", "CONDA_PREFIX": f"{scratch}/prefix"}
    assert "wrong checksum" in run(PROJECT / "jobs/conda-extras.sh", "source", status=1, env=env)
    assert os.listdir("prefix") == []
