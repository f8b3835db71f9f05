"""New rows in time on an embedding that folds back on itself, so that only its neighbours can place a row."""

import h5py
import numpy as np
import pytest

from support.cases import processes
from support.program import ardent, load, save_model, save_table

NOISE, TIMESCALE, ARD = 0.1, 60.0, 2.0


def helix(x, pitch):
    """One row can hardly tell x from x + 2.5."""
    return np.c_[np.cos(2.5 * x), np.sin(2.5 * x), pitch * x]


def save_helix(pitch, anchors):
    """A model whose functions are known exactly."""
    Z = np.linspace(-4.5, 4.5, 25)
    factor = np.linalg.cholesky(np.exp(-ARD / 2 * (Z[:, None] - Z) ** 2) + 1e-8 * np.eye(25))
    save_model("m.h5", "gplvm", dict(inducing=Z[:, None], ard=[ARD], signal_var=1.0, noise_var=NOISE**2, jitter=1e-8,
                                     offset=np.zeros(3), scale=np.ones(3), timescale=[TIMESCALE]))
    with h5py.File("m.h5", "a") as file:
        file.update({"posterior/whitener": np.linalg.inv(factor), "posterior/covariance": np.zeros((1, 25, 25)),
                     "posterior/weights": np.linalg.solve(factor, helix(Z, pitch)).T, "time/step": 1.0,
                     "posterior/observed": np.full(3, 500.0), "posterior/pattern": np.zeros(3),
                     "posterior/anchors": anchors[:, None]})


def likeliest_path(Y, pitch):
    """By dynamic programming on a fine grid."""
    grid, a = np.linspace(-3.5, 3.5, 351), np.exp(-1 / TIMESCALE)
    cost = np.nansum((Y[:, None] - helix(grid, pitch)) ** 2, -1) / NOISE**2
    link = (grid[:, None] - a * grid) ** 2 / (1 - a * a)
    total, before = cost[0] + grid**2, []
    for row in cost[1:]:
        before.append((link + total).argmin(1))
        total = row + (link + total).min(1)
    path = [total.argmin()]
    for step in before[::-1]:
        path.append(step[path[-1]])
    return grid[path[::-1]]


@pytest.mark.parametrize("seed", range(4))
def test_a_path_takes_the_folds_that_suit_all_its_rows(seed):
    rng, pitch = np.random.default_rng(seed), 0.04
    x = np.clip(processes(rng, np.r_[np.inf, np.ones(199)], [TIMESCALE])[:, 0] + 0.7, -2.8, 2.8)
    Y = helix(x, pitch) + NOISE * rng.normal(size=(200, 3))
    Y[98:102] = np.nan
    save_helix(pitch, np.r_[rng.normal(size=600), -2.8, 2.8])
    ranks = 1 + seed % 3
    ardent("predict", "m.h5", data=save_table("y", Y), time="rows", out="p.h5", ranks=ranks)
    assert np.abs(load("p.h5", "latent_mean")[:, 0] - likeliest_path(Y, pitch)).max() < 0.1
