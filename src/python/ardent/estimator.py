"""What all the estimators do: run a fit, hold its result, and predict from it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import h5py
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ardent import process
from ardent.advice import in_python, with_keywords
from ardent.arrays import Arrays
from ardent.display import Report, Summary
from ardent.errors import Stopped, warn
from ardent.naming import Naming
from ardent.options import OPTIONS, spell
from ardent.progress import PAUSE, Progress
from ardent.signatures import refuse_unknown
from ardent.sources import Sources, absolute, is_path, views_of
from ardent.stored import MODEL_FILE, StoredRun
from ardent.tables import Table, texts

Self = TypeVar("Self", bound="Estimator")

# The command would apply these to the new rows too, but the model recalls the one, and the other was for the fit's.
OF_THE_FIT_ALONE = ("drop", "where")


def _written_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class Estimator(BaseEstimator):
    _model: ClassVar[str]  # as --model takes it
    _role_of_x: ClassVar[str]  # the option that takes X
    _tables: ClassVar[str]  # fit's arguments, for advice

    _stored: StoredRun
    _naming: Naming
    _lookups: dict[str, Any]  # as Sources.lookups
    log_: str

    def __init__(self, **options: Any) -> None:
        """`with_options` makes each estimator's own."""

    def __sklearn_is_fitted__(self) -> bool:
        return "_stored" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    # Fitting

    def _options(self) -> dict[str, Any]:
        """Those of the command; a subclass may have more."""
        return {name: getattr(self, name) for name, option in OPTIONS.items()
                if option.serves("fit", self._model) and hasattr(type(self), name)}

    def _split_options(self, caller: str, tables: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The estimator's sources, and its other options. `tables` may only be of the first kind."""
        options = self._options()
        sources = {name: options.pop(name) for name in list(options) if OPTIONS[name].is_source}
        refuse_unknown(f"{type(self).__name__}.{caller}", tables, sources)
        return sources, options

    def _add_tables(self, sources: Sources, tables: Mapping[str, Any], fitted_covariates: Sequence[str] = ()) -> None:
        for name, value in tables.items():
            if name == "view":
                for view_name, view in views_of(value).items():
                    sources.add_view(view_name, view)
            elif value is not None:
                sources.add_sheet(name, value, fitted_covariates if name == "covariates" else ())

    def _take_targets(self, sources: Sources, y: Any) -> None:
        """A model that has none ignores y, as in scikit-learn."""

    def _check_fit_tables(self, X: Table | None, y: Table | None) -> list[str]:
        """Refuses what scikit-learn has its own words for, and gives any warnings."""
        if X and X.values.ndim == 2 and X.values.shape[0] == 1:
            raise ValueError("X has one sample, and a fit needs more")
        return []

    def _climb(self, command: str, X: Any, y: Any, tables: Mapping[str, Any], folder: Path,
               extra: Mapping[str, Any]) -> tuple[Path, process.Outcome, Sources]:
        """Runs `fit` or `sweep`. Gives the folder of the results, what was said, and the tables."""
        own_tables, options = self._split_options("fit", tables)
        own_tables |= {name: value for name, value in tables.items() if value is not None}
        if options["transpose"] and not is_path(X):
            raise ValueError("transpose is for files; give a table in memory as X.T")
        if X is None:
            raise ValueError("X is None: give a table or a path")
        quiet, kept = options.pop("quiet"), options.pop("out")
        out = folder / "run" if kept is None else Path(absolute(kept))
        options = {name: value for name, value in options.items() if not OPTIONS[name].is_default(value)} | dict(extra)
        mentioned = [value for value in (*own_tables.values(), y) if isinstance(value, (str, list, tuple))]
        known = spell([*mentioned, options.get("drop", ""), options.get("where", "")])
        sources = Sources(X, folder, known=set(known.replace("!=", ",").replace("=", ",").split(",")))
        self._add_tables(sources, own_tables)
        self._take_targets(sources, y)
        words = [command, f"--model={self._model}", *sources.finish(self._role_of_x),
                 *(OPTIONS[name].word(value) for name, value in options.items()),
                 f"--out={'run' if kept is None else out}", PAUSE]
        doubts = self._check_fit_tables(sources.table, sources.targets)
        most = options.get("max_evals", OPTIONS["max_evals"].default)
        progress = Progress(type(self).__name__, quiet, most if command == "fit" and isinstance(most, int) else None)
        earlier = _written_at(out / MODEL_FILE)
        outcome = process.run(words, folder, progress, self.ranks, keeps_checkpoint=kept is not None)
        outcome.warnings[:] = [*doubts, *(in_python(line, self._options(), self._tables) for line in outcome.warnings)]
        # A fit that its own max_time has stopped may be used as it stands.
        if outcome.stopped_early and ("max_time" not in options or _written_at(out / MODEL_FILE) == earlier):
            raise Stopped(outcome.warnings[-1])
        return out, outcome, sources

    def _adopt(self: Self, stored: StoredRun, log: str = "", sources: Sources | None = None) -> Self:
        """A run that was loaded has no `sources`: the estimator's options then say what to look up in new tables."""
        self._stored, self.log_ = stored, log
        X, y = (sources.table, sources.targets) if sources else (None, None)
        self._naming = Naming.of(X, stored.model, y)
        recorded = {name: value for name, value in self._split_options("load", {})[0].items() if value is not None}
        self._lookups = sources.lookups if sources else recorded
        return self

    def _fit(self: Self, X: Any, y: Any, tables: Mapping[str, Any]) -> Self:
        if self.__sklearn_is_fitted__():
            del self._stored  # a fit that fails must not leave the last one's result
        with process.scratch_folder() as folder:
            out, outcome, sources = self._climb("fit", X, y, tables, folder, {})
            self._adopt(StoredRun.read(out), outcome.log, sources)
        warn(outcome.warnings)
        return self

    # Predicting

    def _columns_beside_x(self) -> list[str]:
        """The names of the fit's columns that are not among X's own."""
        model = self.arrays_
        beside = [*model.names("names/label_columns"), *model.names("names/columns")]
        for view in model.names("names/views")[1:]:
            beside += model.names(f"views/{view}/preparation/columns") or model.names(f"views/{view}/names/columns")
        return list(set(beside).difference(self._columns_of_x()))

    def _looked_up(self, sources: Sources) -> dict[str, Any]:
        """Those of the fit's tables that the new X has too."""
        found = {name: value for name, value in self._lookups.items()
                 if name != "view" and sources.can_find(value, is_optional=name == "prior_mean")}
        views = {name: value for name, value in views_of(self._lookups.get("view")).items()
                 if sources.can_find(value, is_optional=True)}
        return found | ({"view": views} if views else {})

    def _warn_of_absent_tables(self, given: Mapping[str, Any], found: Mapping[str, Any]) -> None:
        """The command does without these, but rows are then not placed as the fit's own were."""
        lacking = [name for name in self._lookups if name not in given and name not in found]
        views = [name for name in views_of(self._lookups.get("view")) if name not in found.get("view", {})]
        if "sequence" in lacking and "time" in {*given, *found}:
            warn(["these rows are taken as one sequence; give sequence= if they are several"])
        if "prior_mean" in lacking:
            warn(["these rows are placed without a prior mean; give prior_mean=, or None if that is meant"])
        if views and "view" not in given:
            warn([f"these rows are placed without the view {', '.join(views)}; give view=, or None if that is meant"])

    def _predict(self, caller: str, X: Any, y: Any, tables: Mapping[str, Any],
                 cells: bool = True, is_partial: bool = False) -> tuple[dict[str, Any], Naming]:
        """Gives the arrays of `ardent predict`, and their names. `is_partial`: tables are left out on purpose."""
        fitted_covariates = self.arrays_.names("preparation/covariates")
        _, options = self._split_options(caller, tables)
        with process.scratch_folder() as folder:
            sources = Sources(X, folder, known=None)
            found = self._looked_up(sources)
            if not is_partial:
                self._warn_of_absent_tables(tables, found)
            self._add_tables(sources, found | dict(tables), fitted_covariates)
            if y is not None:
                sources.add_targets(y)
            words = sources.finish(self._role_of_x, self._columns_beside_x())
            self._check_new_columns(sources.table)
            options |= {"transpose": options["transpose"] and is_path(X), "cells": cells, "out": None, "quiet": None}
            words += [OPTIONS[name].word(value) for name, value in options.items() if name not in OF_THE_FIT_ALONE
                      and "predict" in OPTIONS[name].commands and not OPTIONS[name].is_default(value)]
            arrays = self._run_predict(words, folder)
        if sources.table and sources.table.is_named:  # a view may have added rows at the end
            arrays |= {name: rows[:len(sources.table.rows)] for name, rows in arrays.items()
                       if name.rpartition("/")[2] in ("embedding", "latent_mean", "log_density", "mean", "var")}
        return arrays, Naming.of(sources.table, arrays)

    def _run_predict(self, words: Sequence[str], folder: Path) -> dict[str, Any]:
        self._stored.write(folder / "model")
        outcome = process.run(["predict", "model", *words, "--out=predicted", PAUSE], folder,
                              Progress(type(self).__name__, self.quiet), self.ranks)
        warn(outcome.warnings)
        return dict(Arrays(folder / "predicted"))

    def _check_new_columns(self, X: Table | None) -> None:
        """Named columns are the command's to match. The count of nameless ones is refused in scikit-learn's words."""
        if X and X.labels:
            for name in set(self._columns_of_x()).intersection(X.labels).difference(texts(X.columns)):
                raise ValueError(f"the column {name!r} held numbers in the fit, but here it holds text")
        if X and not X.is_named and X.values.ndim == 2 and X.values.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.values.shape[1]} features, but {type(self).__name__} is expecting "
                             f"{self.n_features_in_} features as input")

    # The result

    @property
    def arrays_(self) -> Arrays:
        """Every dataset of model.h5, by its path: `model.arrays_["params/noise_var"]`."""
        check_is_fitted(self)
        return self._stored.model

    def _required(self, name: str) -> Any:
        try:
            return self.arrays_[name]
        except KeyError:
            raise AttributeError(f"this model has no {name}: an earlier release wrote it. Fitting again with the same "
                                 "out adds that, and takes no step of a finished fit") from None

    def _columns_of_x(self) -> list[str]:
        raise NotImplementedError

    @property
    def n_features_in_(self) -> int:
        """The columns of X that the model reads: labels and other tables' columns do not count."""
        raise NotImplementedError

    @property
    def feature_names_in_(self) -> Any:
        names = self._columns_of_x()
        if not names or not all(isinstance(name, str) for name in self._naming.columns(names)):
            raise AttributeError("the fit's columns had no names")
        return np.array(names, dtype=object)

    def _by_column(self, values: Any, headings: Any = None) -> Any:
        return self._naming.label(values, self._naming.columns(self.arrays_.names("names/columns")), headings)

    @property
    def objective_(self) -> float:
        """The bound of a GP model, or the linear model's log likelihood."""
        return float(self.arrays_["objective"])

    @property
    def converged_(self) -> bool:
        return bool(self.arrays_["run/stop_reason"] == "converged")

    @property
    def explained_(self) -> Any:
        """The share of each fitted column's variance that the model explains."""
        return self._by_column(self.arrays_["explained"], "explained")

    def summary(self) -> Summary:
        """The findings in words, with any warnings and the next step. Print it, or show it in a notebook."""
        check_is_fitted(self)
        parts = Arrays(self._stored.files[self._stored.summarised_file]).group("summary")
        options = self._options()
        if "advice" in parts:
            parts["advice"] = with_keywords(in_python(parts["advice"], options, self._tables))
        return Summary(repr(self), parts)

    def report(self, label: str | None = None, figures: str | os.PathLike[str] | None = None) -> Report:
        """The page of findings and plots. `label` colours the points, and `figures` is a folder for them as SVG."""
        advice = self.summary().parts.get("advice")
        words = ["report", "model", "--out=report.html", *([] if label is None else [f"--label={label}"]),
                 *([] if figures is None else [f"--figures={absolute(figures)}"])]
        with process.scratch_folder() as folder:
            self._stored.write(folder / "model")
            if advice:
                with h5py.File(folder / "model" / self._stored.summarised_file, "r+", locking=False) as file:
                    del file["summary/advice"]
                    file["summary/advice"] = advice
            warn(process.run(words, folder, Progress("report", quiet=True)).warnings)
            return Report((folder / "report.html").read_text("utf-8", "replace"))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the model where `ardent.load` and the command can use it. The folder must be new or empty."""
        check_is_fitted(self)
        target = Path(absolute(folder))
        if target.exists() and any(target.iterdir()):
            raise ValueError(f"{folder} is not empty; choose another folder")
        self._stored.write(target)

    def _repr_mimebundle_(self, **how: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**how))
        summary = self.summary()
        return {"text/plain": repr(summary), "text/html": summary._repr_html_()}

    def _repr_html_(self) -> str:
        return self._repr_mimebundle_().get("text/html", "")
