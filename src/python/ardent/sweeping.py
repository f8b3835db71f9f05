"""Choosing a size on held-out rows."""

import re
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone

from ardent.errors import warn
from ardent.estimator import Estimator
from ardent.options import OPTIONS, spell
from ardent.scratch import scratch_folder
from ardent.signatures import refuse_unknown
from ardent.stored import StoredRun

OF_SWEEPS = [name for name, option in OPTIONS.items()
             if "sweep" in option.commands and "fit" not in option.commands and option.kind != "share"]


class Sweep(NamedTuple):
    ranking: Any  # a data frame with the columns of sweep.csv, one row a size
    best: Any  # the chosen size, fitted to all rows


def sweep(estimator: Estimator, X: Any, y: Any = None, **options: Any) -> Sweep:
    """Scores each size on held-out rows, and fits the simplest that does as well as the best.

    `options` override the estimator's. Sizes and `noise_model` take lists, as in `latent_dims=range(1, 7)`, and with
    no list the usual sizes are tried. `folds`, `blocks` and `ranks_per_fit` are as the command's. With `out`, finished
    fits are kept, and a second call runs only the others. The summary and report of `best` are the whole sweep's.
    """
    own = estimator.get_params(deep=False)
    refuse_unknown("sweep", options, [*own, *OF_SWEEPS])
    extra = {name: options.pop(name) for name in OF_SWEEPS if name in options}
    listed = [name for name in own if name in OPTIONS and OPTIONS[name].kind in ("sizes", "choices")]
    best = clone(estimator).set_params(**options)
    sizes = {name: getattr(best, name) for name in listed if getattr(best, name) is not None}
    if any(name in options or re.search("[,-]", spell(value)) for name, value in sizes.items()):
        extra |= sizes  # even those at their defaults
    else:
        best.set_params(**{listed[0]: None})  # the command then has its usual list
    with scratch_folder(best.ranks) as folder:
        out, outcome, sources = best._optimise("sweep", X, y, {}, folder, extra)
        ranking = pd.read_csv(out / "sweep.csv", dtype={"chosen": bool, "failure": str})
        stored = StoredRun.read(out)
    chosen = {name: OPTIONS[name].parse(stored.model[f"settings/{OPTIONS[name].flag[2:]}"]) for name in listed}
    best.set_params(**chosen, out=None)._adopt(stored, outcome.log, sources)
    warn(outcome.warnings)
    return Sweep(ranking, best)
