"""A whole checkpoint of a GP-LVM of 400,000 rows on 2 ranks, beside a plain synced write."""

import os
import statistics
import time
from pathlib import Path

from support.program import ardent, finish, load, start, wait_until
from support.ranks import pid_of_rank, status_field

ROWS, LATENT_DIMS, HISTORY, ROUNDS = 400_000, 5, 20, 5
MIB = 1 << 20


def plain_write_seconds(size):
    block = memoryview(os.urandom(MIB))
    began = time.perf_counter()
    with open("plain", "wb", buffering=0) as file:
        for done in range(0, size, MIB):
            file.write(block[:size - done])
        os.fsync(file.fileno())
    seconds = time.perf_counter() - began
    os.remove("plain")
    os.sync()
    return seconds


def start_one_step():
    """A resume that writes exactly one checkpoint."""
    return start("resume", "run", max_evals=load("run/model.h5", "run/evaluations") + 1, ranks=2)


def checkpoint_seconds():
    finish(start_one_step())
    os.sync()
    return load("run/model.h5", "run/seconds/checkpoints")


def root_memory():
    """The root's resident bytes just before it writes, and their peak while it does."""
    job, draft = start_one_step(), Path("run/checkpoint.h5.partial")
    wait_until(lambda: pid_of_rank(job, 0), "the root")
    root, resident = pid_of_rank(job, 0), {False: [], True: []}

    def written():
        size = 1024 * int(status_field(root, "VmRSS"))
        writing = draft.exists()
        if resident[True] and not writing:
            return True
        resident[writing].append(size)
        return False

    wait_until(written, "the checkpoint", 600)
    finish(job)
    return resident[False][-1], max(resident[True])


def measure():
    ardent("simulate", model="gplvm", rows=ROWS, out="y.h5", ranks=2)
    ardent("fit", model="gplvm", data="y.h5:/Y", latent_dims=LATENT_DIMS, inducing=10, history=HISTORY,
           max_evals=70, tolerance=0, shortcuts="off", out="run", ranks=2)
    while load("run/checkpoint.h5", "history/count") < HISTORY:  # a new phase empties it
        finish(start_one_step())
    checkpoint_seconds()  # from now on each write also deletes a whole checkpoint
    size = os.path.getsize("run/checkpoint.h5")
    rounds = [(checkpoint_seconds(), plain_write_seconds(size)) for _ in range(ROUNDS)]
    ours, plain = map(statistics.median, zip(*rounds))
    before, peak = root_memory()
    assert load("run/checkpoint.h5", "history/count") == HISTORY
    yield (f"Checkpoint of {ROWS:,} rows, {LATENT_DIMS} latent dimensions and {HISTORY} pairs",
           f"{size / MIB:.0f} MiB in {ours:.2f} s", "")
    yield "That beside a plain synced write", f"{ours / plain:.2f} times its {plain:.2f} s", "at most 2 times"
    yield ("Growth of the root's memory while it writes", f"{(peak - before) / MIB:.1f} MiB on {before / MIB:.0f} MiB",
           "none beyond a few buffers")
