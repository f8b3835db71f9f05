"""An estimator's options and its result: the attributes, the summary and the report."""

import os
from collections.abc import Mapping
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
from ardent.errors import warn
from ardent.naming import Naming
from ardent.options import OPTIONS
from ardent.progress import Progress
from ardent.signatures import refuse_unknown
from ardent.sources import Sources, absolute
from ardent.stored import StoredRun

Self = TypeVar("Self", bound="Fitted")


class Fitted(BaseEstimator):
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

    def _adopt(self: Self, stored: StoredRun, log: str = "", sources: Sources | None = None) -> Self:
        """A run that was loaded has no `sources`: the estimator's options then say what to look up in new tables."""
        self._stored, self.log_ = stored, log
        X, y = (sources.table, sources.targets) if sources else (None, None)
        self._naming = Naming.of(X, stored.model, y)
        recorded = {name: value for name, value in self._split_options("load", {})[0].items() if value is not None}
        self._lookups = sources.lookups if sources else recorded
        return self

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
