"""Runs the programs under test and reads what they write."""

import functools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ARDENT_BUILD", PROJECT / "build"))
ARDENT = BUILD / "ardent"
MANY_SHORT_RUNS = {  # share cores, and start without idle BLAS threads or a search for devices
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "UCX_MEM_EVENTS": "no",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "HWLOC_COMPONENTS": "-x86,-linuxio",
}
ENV = {
    **os.environ,
    **MANY_SHORT_RUNS,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:exitcode=99",
    "UBSAN_OPTIONS": "print_stacktrace=1:exitcode=99",
}


def arguments(*words, **options):
    """`latent_dims=3` becomes `--latent-dims 3`, True a bare flag, False `--flag=off`, and a list repeats."""
    line = [str(word) for word in words]
    for name, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            line.append("--" + name.replace("_", "-") + ("=off" if value is False else ""))
            if not isinstance(value, bool):
                line.append(str(value))
    return line


@functools.cache
def mpirun_is_quiet():
    """Open MPI 5's cannot be told to keep its banners to itself."""
    return ") 4." in subprocess.run(["mpirun", "--version"], env=ENV, capture_output=True, text=True).stdout


def plain_model(command, options):
    """The options, with those that leave out every part where they say nothing else."""
    model = options.get("model", "gplvm")
    parts = dict(offsets=False) if model == "linear" else dict(robust=False)
    sizes = dict(latent_dims=5) if (command, model) == ("fit", "gplvm") else {}
    return {"noise_model": "shared", **parts, **sizes, **options}


def start(*words, ranks=1, program=ARDENT, env=None, plain=True, **options):
    """The job's `log` holds what the program says, and nothing of the launcher's.
    A fit or a sweep without a config file is of the plain model, unless `plain` is False."""
    if plain and words in (("fit",), ("sweep",)):
        options = plain_model(words[0], options)
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    errors = log = tempfile.TemporaryFile("w+", errors="replace")
    if launcher and not mpirun_is_quiet():
        launcher, errors = [*launcher, "--output", "merge-stderr-to-stdout"], None
    job = subprocess.Popen([*launcher, program, *arguments(*words, **options)], env={**ENV, **(env or {})},
                           stdin=subprocess.DEVNULL, stdout=log, stderr=errors, start_new_session=True)
    job.log = log
    return job


def kill(job):
    """SIGKILL a job from start() with its ranks, which share its session."""
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            if os.getsid(pid) == job.pid:
                os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    job.wait()


def finish(job, status=0, timeout=300):
    """Wait for the job, insist on its exit status, and return its output."""
    try:
        job.wait(timeout)
    except subprocess.TimeoutExpired:
        kill(job)
        raise
    job.log.seek(0)
    said = job.log.read()
    job.log.close()
    assert job.returncode == status, f"exit {job.returncode}, not {status}: {job.args}\n{said[-3000:]}"
    return said


def ardent(*words, status=0, timeout=300, **options):
    return finish(start(*words, **options), status, timeout)


def refusal(*words, status=2, **options):
    """The one error line of a command that must fail."""
    said = ardent(*words, status=status, timeout=60, **options)
    errors = [line for line in said.splitlines() if line.startswith("ardent: error:")]
    assert len(errors) == 1 and "HDF5-DIAG" not in said, said
    return errors[0]


def wait_until(holds, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not holds():
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.005)


def write_program(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return str(path)


def save_table(name, table):
    with h5py.File(f"{name}.h5", "w") as file:
        file["Y"] = table
    return f"{name}.h5:/Y"


def save_model(path, model, params):
    with h5py.File(path, "w") as file:
        file.attrs.update(model=model, format_version=1)
        for name, value in params.items():
            file[f"params/{name}"] = value
    return path


def load(path, name):
    """A dataset as an array or a string, or a group as a dict of its datasets."""
    def value(dataset):
        return dataset.asstr("utf-8")[()] if h5py.check_string_dtype(dataset.dtype) else dataset[()]

    with h5py.File(path) as file:
        node = file[name]
        if isinstance(node, h5py.Dataset):
            return value(node)
        found = {key: value(item) for key, item in node.items() if isinstance(item, h5py.Dataset)}
        for view, own in node.get("views", {}).items() if name in ("params", "grad") else []:
            found.update({f"views/{view}/{key}": value(item) for key, item in own.items()})
        return found


def params_of(run):
    return load(f"{run}/model.h5", "params")


def same_bits(run, other):
    a, b = params_of(run), params_of(other)
    return a.keys() == b.keys() and all(np.array(a[name]).tobytes() == np.array(b[name]).tobytes() for name in a)
