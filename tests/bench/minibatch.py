"""The time to the bound that GPyTorch's minibatch GP-LVM reaches, on one core."""

from itertools import product

import numpy as np

from bench.timing import ask_peer, timed
from support.cases import manifold
from support.program import ardent, load, save_model, save_table

N, D, Q, M = 30_000, 20, 5, 50
PILOT_SECONDS, SECONDS = 10, 120
TUNINGS = [dict(batch=batch, rate=rate, is_natural=is_natural)
           for batch, rate, is_natural in product([256, 1024], [0.003, 0.01, 0.03, 0.1], [False, True])]


def their_bound(Y, data, seconds, tuning):
    """The exact bound at its parameters, which gives it the best q(u) for nothing."""
    if ask_peer("gpytorch", "fit", Q, M, Y=Y, seconds=seconds, **tuning) is None:
        return -np.inf
    ardent("eval", save_model("theirs.h5", "gplvm", np.load("fitted.npz")), data=data, out="eval.h5")
    return load("eval.h5", "objective")


def measure():
    Y = manifold(np.random.default_rng(1), N, D, 3, 0.1)
    fit = dict(data=save_table("y", Y), latent_dims=Q, inducing=M)
    what = f"GP-LVM, N={N:,} D={D} Q={Q} M={M}"
    pilots = sorted(TUNINGS, key=lambda tuning: -their_bound(Y, fit["data"], PILOT_SECONDS, tuning))
    bound, tuning = max(((their_bound(Y, fit["data"], SECONDS, one), one) for one in pilots[:3]), key=lambda it: it[0])
    if bound == -np.inf:
        yield what, "GPyTorch could not run", ""
        return
    seconds = timed("fit", **fit)
    ahead = (load("run/model.h5", "objective") - bound) / N
    yield (f"{what}: a whole fit, against {SECONDS} s of GPyTorch with {tuning}",
           f"{seconds:.1f} s, and {ahead:.3f} nats a row higher", "")
    for budget in range(10, load("run/model.h5", "run/evaluations") + 10, 10):
        seconds = timed("fit", max_evals=budget, **fit)
        if load("run/model.h5", "objective") > bound:
            yield ("The whole command's time to GPyTorch's bound",
                   f"{SECONDS / seconds:.0f} times sooner ({seconds:.2f} s and {budget} evaluations)", "")
            break
