"""Running a prediction. With the fit and the result that it inherits, this is what all the estimators share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ardent import process
from ardent.arrays import Arrays
from ardent.errors import warn
from ardent.fitting import Fitter
from ardent.naming import Naming
from ardent.options import OPTIONS
from ardent.progress import PAUSE, Progress
from ardent.sources import Sources, is_path, views_of
from ardent.stored import view_columns
from ardent.tables import Table, texts

# The command would apply these to the new rows too, but the model recalls the one, and the other was for the fit's.
OF_THE_FIT_ALONE = ("drop", "where")


class Estimator(Fitter):
    def _columns_beside_x(self) -> list[str]:
        """The names of the fit's columns that are not among X's own."""
        model = self.arrays_
        beside = [*model.names("names/label_columns"), *model.names("names/columns")]
        for view in model.names("names/views")[1:]:
            beside += view_columns(model, view)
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
        predicted = Arrays(folder / "predicted")
        return {name: predicted[name] for name in predicted if name != "names/labels"}  # the caller's own, and large

    def _check_new_columns(self, X: Table | None) -> None:
        """Named columns are the command's to match. The count of nameless ones is refused in scikit-learn's words."""
        if X and X.labels:
            for name in set(self._columns_of_x()).intersection(X.labels).difference(texts(X.columns)):
                raise ValueError(f"the column {name!r} held numbers in the fit, but here it holds text")
        if X and not X.is_named and X.values.ndim == 2 and X.values.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.values.shape[1]} features, but {type(self).__name__} is expecting "
                             f"{self.n_features_in_} features as input")
