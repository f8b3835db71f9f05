"""Damaged checkpoints, and writes that fail."""

import os
import shutil
from pathlib import Path

import h5py
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies

from support import fits
from support.fits import assert_same_fit, contents
from support.program import ARDENT, ardent, refusal

NEWEST, PREVIOUS = Path("run/checkpoint.h5"), Path("run/checkpoint.prev.h5")


def prepare(fit, ranks=1):
    """`whole` is unbroken; `run` and its copy `sound` have stopped halfway."""
    ardent("fit", out="whole", max_evals=12, ranks=ranks, **fit)
    ardent("fit", out="run", max_evals=8, checkpoint_every=0, ranks=ranks, **fit)
    shutil.copytree("run", "sound")


def restore():
    shutil.copytree("sound", "run", dirs_exist_ok=True)


def overwrite(path, at, new):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(new)


def resume_exactly(ranks=1):
    """Whether it fell back on the previous checkpoint."""
    said = ardent("resume", "run", max_evals=12, ranks=ranks)
    assert_same_fit("whole", "run")
    assert "HDF5" not in said.replace("not an HDF5 file", ""), said
    return "ardent: warning: " in said and f"going on from {PREVIOUS}" in said


@pytest.mark.parametrize("case", [lambda rng: fits.gplvm(rng, 700), fits.linear], ids=["gplvm", "linear"])
def test_damage_anywhere_changes_no_result(rng, case):
    prepare(case(rng))
    sound, fell_back = NEWEST.read_bytes(), []

    @settings(max_examples=20, derandomize=True, database=None, deadline=None, phases=[Phase.generate],
              suppress_health_check=list(HealthCheck))
    @given(strategies.randoms(use_true_random=True), strategies.sampled_from(["bit", "zeros", "ones", "cut"]))
    def damage(random, how):
        restore()
        at = random.randrange(random.choice([len(sound), 12_000]))  # most of the metadata comes first
        if how == "cut":
            os.truncate(NEWEST, at)
        elif how == "bit":
            overwrite(NEWEST, at, bytes([sound[at] ^ 1 << random.randrange(8)]))
        else:
            overwrite(NEWEST, at, (b"\0" if how == "zeros" else b"\xff") * random.choice([8, 512, 4096]))
        fell_back.append(resume_exactly())

    damage()
    assert sum(fell_back) > len(fell_back) / 2  # the rest hit unused space


def test_damage_that_one_rank_alone_reads_or_that_hdf5_lets_pass(rng):
    prepare(fits.gplvm(rng, 23_000), ranks=2)
    with h5py.File(NEWEST) as file:
        chunks = file["x/rows"].id
        last = chunks.get_chunk_info(chunks.get_num_chunks() - 1)
    for length in (8, last.size):  # a chunk of zeros has a Fletcher checksum of zero
        restore()
        overwrite(NEWEST, last.byte_offset, bytes(length))
        assert resume_exactly(ranks=2)


def test_a_damaged_checkpoint_never_replaces_the_sound_one(rng):
    prepare(fits.gplvm(rng))
    os.truncate(NEWEST, 100)
    ardent("resume", "run", max_evals=1)
    assert PREVIOUS.read_bytes() == Path("sound", PREVIOUS.name).read_bytes()
    assert not resume_exactly()


def test_a_kill_between_the_two_renames(rng):
    prepare(fits.gplvm(rng))
    NEWEST.rename(PREVIOUS)
    Path("run/checkpoint.h5.partial").write_text("half a file")
    assert resume_exactly()
    assert not list(Path("run").glob("*.partial"))


def test_several_starts_survive_damage_to_their_record_and_to_one_start(rng):
    prepare(fits.three_starts(rng))
    os.truncate(NEWEST, 1000)
    os.truncate("run/start-2/checkpoint.h5", 1000)
    assert resume_exactly()


@pytest.mark.parametrize("case", [fits.gplvm, fits.three_starts])
def test_with_both_damaged_nothing_starts_afresh(rng, case):
    fit = dict(case(rng), out="run", max_evals=4)
    ardent("fit", **fit)
    for path in (NEWEST, PREVIOUS):
        os.truncate(path, 5000)
    before = contents("run")
    for line in (refusal("resume", "run"), refusal("fit", resume=True, **fit)):
        assert f"no usable checkpoint: {NEWEST} is damaged" in line and f"{PREVIOUS} is damaged" in line
    assert contents("run") == before


def test_a_write_cut_short_anywhere_loses_nothing(rng):
    prepare(fits.gplvm(rng, 700))
    size = NEWEST.stat().st_size
    for limit in (1000, 5000, size // 3, 2 * size // 3, size - 1):
        line = refusal(f"--fsize={limit}", ARDENT, "resume", "run", max_evals=12, program="prlimit", status=1)
        assert line.endswith(f"cannot write {NEWEST}: File too large")
        assert contents("run") == contents("sound")
    assert not resume_exactly()


@pytest.mark.parametrize("name", ["model.h5", "start-2/checkpoint.h5", "start-2/model.h5"])
def test_a_failed_write_is_not_taken_for_an_unlucky_start(rng, name):
    prepare(fits.three_starts(rng))
    obstacle = Path("run", name + ".partial")
    obstacle.mkdir()
    assert f"cannot write run/{name}" in refusal("resume", "run", max_evals=12, status=1)
    assert Path("run/model.h5").read_bytes() == Path("sound/model.h5").read_bytes()
    obstacle.rmdir()
    assert not resume_exactly()


@pytest.mark.plain
def test_full_disk(rng, small_disk):
    os.mkdir(small_disk / "run")
    os.symlink(small_disk / "run", "run")
    fit = fits.gplvm(rng, 2000)
    prepare(fit, ranks=2)
    filler = small_disk / "filler"
    for free, ranks in ((0, 1), (4096, 1), (40_960, 1), (NEWEST.stat().st_size - 8192, 2)):
        filler.write_bytes(b"")
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - free))
        line = refusal("resume", "run", max_evals=12, ranks=ranks, status=1)
        assert line.endswith(f"cannot write {NEWEST}: No space left on device")
        assert contents("run") == contents("sound")
    filler.unlink()
    assert not resume_exactly(ranks=2)
