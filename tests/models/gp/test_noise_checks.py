"""A fit that is denied a part it needs names that part, and with it finds the true size."""

import os
import re
import subprocess

import numpy as np
import pytest

from support.noise import clean, fit, size, spoil, unequal
from support.program import BUILD, ENV, ardent, load, save_table

DOUBT = "The size may be too high"


def follow(said, lead):
    [command] = re.findall(rf"^Next: {lead}.*?: (ardent .*)", said, re.M)
    done = subprocess.run(["bash", "-c", command], env={**ENV, "PATH": f"{BUILD}:{os.environ['PATH']}"},
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return command, done.stdout + done.stderr


def with_two_wrong_cells(rng):
    Y = clean(rng)
    Y[[3, 200], [5, 9]] += 5
    return Y


def with_one_error_again_and_again(rng):
    """The fit hides these whole, as small clusters."""
    Y = clean(rng, D=12)
    Y[np.arange(0, 300, 10), np.arange(30) % 5] += 6
    return Y


COLUMN, ROBUST = ("--noise-model column", dict(noise_model="column")), ("--robust", dict(robust=True))
FAULTS = {
    "one error again and again": (with_one_error_again_and_again, {}, *ROBUST),
    "unequal noise": (lambda rng: unequal(rng)[0], {}, *COLUMN),
    "columns of noise": (lambda rng: np.c_[clean(rng), rng.normal(size=(300, 3))], {}, *COLUMN),
    "one loud column": (lambda rng: clean(rng) + np.eye(16)[4] * 0.2 * rng.normal(size=(300, 1)), {}, *COLUMN),
    "wrong entries": (lambda rng: spoil(rng, clean(rng), 3)[0], {}, *ROBUST),
    "two wrong entries": (with_two_wrong_cells, {}, *ROBUST),
    "noisy rows": (lambda rng: clean(rng) + (rng.random((300, 1)) < 0.1) * 0.4 * rng.normal(size=(300, 16)), {},
                   *ROBUST),
    "few points": (lambda rng: clean(rng, noise=0.05), dict(inducing=3), "--inducing", dict(inducing="auto")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_size_is_doubted_once_and_the_remedy_works(rng, fault):
    make, options, remedy, mended = FAULTS[fault]
    Y = make(rng)
    fit(Y, **options)
    if size() != 2:
        [warning] = [line for line in load("run/model.h5", "summary/warnings").splitlines() if DOUBT in line]
        assert remedy in warning
    assert DOUBT not in fit(Y, "again", **mended) and size("again") == 2


@pytest.mark.parametrize("shape, options", [
    ((300, 16, 2, 0.1), {}), ((300, 16, 2, 0.01), dict(inducing=40)), ((60, 200, 2, 0.5), {}), ((40, 20, 1, 0.2), {}),
    ((300, 6, 2, 0.3), {}), ((1500, 12, 3, 0.3), dict(ranks=2)),
    ((300, 16, 2, 0.1), dict(robust=True, noise_model="column"))], ids=str)
def test_clean_data_draw_no_doubt(rng, shape, options):
    said = fit(clean(rng, *shape), **options)
    assert size() == shape[2] and DOUBT not in said


def test_the_suggested_sweep_starts_from_one_and_keeps_the_options(rng):
    said = fit(clean(rng, 150, 12, 3), latent_dims=4, robust=True, seed=3)
    assert ("ardent sweep --data y.h5:/Y --latent-dims 1-4 --inducing 25 --noise-model shared --robust --seed 3 "
            "--out run-sweep\n") in said


def test_a_path_in_the_command_stays_a_path(rng):
    source = save_table("it's $(touch hacked) y", clean(rng, 60, 8, 1).T)
    follow(ardent("fit", data=source, transpose=True, out="my run/", inducing=8), "To confirm")
    assert size("my run-sweep/best") == 1 and not os.path.exists("hacked")


def test_the_sparse_gp_checks_itself_too(rng):
    X = rng.normal(size=(300, 2))
    Y = np.sin(X[:, :1] + [0, 1, 2]) + 0.1 * rng.normal(size=(300, 3))
    tables = {"clean": Y, "--robust": spoil(rng, Y, 3, 0.1)[0],
              "--noise-model": Y + [0, 0, 0.5] * rng.normal(size=Y.shape)}
    for remedy, table in tables.items():
        said = ardent("fit", model="sparse-gp", data=save_table("y", table), inputs=save_table("x", X),
                      out="run" + remedy)
        named = [option for option in tables if option in said.split("Wrote")[0]]
        assert named == ([] if remedy == "clean" else [remedy])


def test_a_sweep_chooses_column_noise_and_is_not_ruled_by_wrong_cells(rng):
    Y, _ = spoil(rng, unequal(rng, 200, 12)[0], 1000)
    ardent("sweep", data=save_table("y", Y), latent_dims="1-3", inducing=15, noise_model="shared,column", robust=True,
           folds=2, max_evals=100, ranks=2, out="sweep")
    settings = load("sweep/best/model.h5", "settings")
    assert (settings["latent-dims"], settings["noise-model"]) == ("2", "column")
    assert load("sweep/ranking.h5", "heldout_se").max() < 1
