"""Running a fit or a sweep for an estimator."""

import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ardent import process
from ardent.errors import Stopped, warn
from ardent.fitted import Fitted
from ardent.options import OPTIONS, spell
from ardent.progress import PAUSE, Progress
from ardent.reading import is_anndata
from ardent.scratch import scratch_folder
from ardent.sources import Sources, absolute, is_path, views_of
from ardent.stored import MODEL_FILE, StoredRun
from ardent.tables import Table

Self = TypeVar("Self", bound="Fitter")


def _written_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _names_among(tables: Sequence[Any], options: Mapping[str, Any]) -> set[str]:
    """The columns that a call mentions. If they hold text, the caller knows it."""
    mentioned = [value for value in tables if isinstance(value, (str, list, tuple))]
    return set(re.split("!=|[=,]", spell([*mentioned, options.get("drop", ""), options.get("where", "")])))


def spelt(name: str, value: Any, sources: Sources) -> str:
    """A table as Python's text. One that was given as values stands under `name`."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {spelt(str(key), view, sources)}" for key, view in value.items()) + "}"
    if is_path(value) or isinstance(value, numbers.Integral):
        return repr(os.fspath(value) if isinstance(value, os.PathLike) else str(value))
    return repr(names) if (names := sources.names_in(value)) else name.replace("-", "_")


class Fitter(Fitted):
    def _add_tables(self, sources: Sources, tables: Mapping[str, Any], fitted_covariates: Sequence[str] = ()) -> None:
        for name, value in tables.items():
            if name == "view":
                for view_name, view in views_of(value).items():
                    if view is not None:
                        sources.add_view(view_name, view)
            elif value is not None:
                sources.add_sheet(name, value, fitted_covariates if name == "covariates" else ())

    def _implied_tables(self, sources: Sources, tables: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the form of X stands for, where `tables` do not say otherwise."""
        return {}

    def _take_targets(self, sources: Sources, y: Any) -> None:
        """A model that has none ignores y, as in scikit-learn."""

    def _check_fit_tables(self, X: Table | None, y: Table | None) -> list[str]:
        """Refuses what scikit-learn has its own words for, and gives any warnings."""
        if X and X.values.ndim == 2 and X.values.shape[0] == 1:
            raise ValueError("X has one sample, and a fit needs more")
        return []

    def _optimise(self, command: str, X: Any, y: Any, tables: Mapping[str, Any], folder: Path,
                  extra: Mapping[str, Any]) -> tuple[Path, process.Outcome, Sources]:
        """Runs `fit` or `sweep`. Gives the folder of the results, what was said, and the tables."""
        own_tables, options = self._split_options("fit", tables)
        own_tables |= {name: value for name, value in tables.items() if value is not None}
        if options["transpose"] and not is_path(X):
            raise ValueError("transpose is for files; give a table in memory as X.T")
        if X is None:
            raise ValueError("X is None: give a table or a path")
        if (matrix := self._matrix()) != "X" and not (is_anndata(X) or is_path(X) or isinstance(X, Table)):
            raise ValueError(f"layer, use_rep and use_raw are for AnnData, and X is {type(X).__name__}")
        quiet, kept = options.pop("quiet"), options.pop("out")
        out = folder / "run" if kept is None else Path(absolute(kept))
        options = {name: value for name, value in options.items() if not OPTIONS[name].is_default(value)} | dict(extra)
        sources = Sources(X, folder, known=_names_among([*own_tables.values(), y], options), matrix=matrix)
        self._keywords = {name: spelt(name, value, sources) for name, value in tables.items() if value is not None}
        self._add_tables(sources, own_tables | self._implied_tables(sources, own_tables))
        self._take_targets(sources, y)
        sources.add_conditions(spell(options.get("where", "")))
        words = [command, f"--model={self._model}", *sources.finish(self._role_of_x),
                 *(OPTIONS[name].word(value) for name, value in options.items()),
                 f"--out={'run' if kept is None else out}", PAUSE]
        doubts = self._check_fit_tables(sources.table, sources.targets)
        most = options.get("max_evals", OPTIONS["max_evals"].default)
        counts_evaluations = command == "fit" and isinstance(most, numbers.Real) and most < math.inf
        progress = Progress(type(self).__name__, quiet, int(most) if counts_evaluations else None)
        earlier = _written_at(out / MODEL_FILE)
        outcome = process.run(words, folder, progress, self._call().reword, self.ranks,
                              keeps_checkpoint=kept is not None)
        outcome.warnings[:0] = doubts
        # A fit that its own max_time has stopped may be used as it stands.
        if outcome.stopped_early and ("max_time" not in options or _written_at(out / MODEL_FILE) == earlier):
            raise Stopped(outcome.warnings[-1])
        return out, outcome, sources

    def _fit(self: Self, X: Any, y: Any, tables: Mapping[str, Any]) -> Self:
        if self.__sklearn_is_fitted__():
            del self._stored  # a fit that fails must not leave the last one's result
        with scratch_folder(self.ranks) as folder:
            out, outcome, sources = self._optimise("fit", X, y, tables, folder, {})
            self._adopt(StoredRun.read(out), outcome.log, sources)
        warn(outcome.warnings)
        return self
