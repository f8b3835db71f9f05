"""From a call's tables to the command's sources. Each is a path, columns of X by name, or held in memory."""

import difflib
import numbers
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from ardent import file_names
from ardent.options import OPTIONS
from ardent.staging import label_name, write_table
from ardent.tables import Table, sheet_of, table_of, texts

TIME_BY_ROWS = "rows"


def is_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def absolute(path: Any) -> str:
    return os.path.join(os.getcwd(), os.path.expanduser(path))


def file_of(source: Any) -> str | None:
    """The FILE of FILE:NAME, if there is one."""
    path = absolute(source)
    while not os.path.exists(path) and ":" in path:
        path = path.rpartition(":")[0]
    return path if os.path.exists(path) else None


def views_of(value: Any) -> dict[str, Any]:
    """From a mapping, or from NAME=SOURCE as the command takes it."""
    if value is None or isinstance(value, Mapping):
        return {str(name): view for name, view in (value or {}).items()}
    pairs = value.splitlines() if isinstance(value, str) else value
    if not isinstance(pairs, (list, tuple)) or not all(isinstance(pair, str) and "=" in pair for pair in pairs):
        raise ValueError("view takes a table for each name, as in view={'protein': table}")
    return dict(pair.split("=", 1) for pair in pairs)


class Sources:
    """Takes X, and then the other tables one by one. `finish` gives the command's words for them all.

    The text columns that are `known` are labels without question. `lookups` gathers what can be asked of another X
    too, by option: names of columns, or None for a table that was given as values.
    """

    def __init__(self, X: Any, folder: Path, known: Collection[str] | None) -> None:
        self._given, self._folder = X, folder
        self._words: list[str] = []
        self._taken: set[str] = set()
        self.table = None if X is None or is_path(X) else table_of(X, known=known)
        self.targets: Table | None = None
        self.lookups: dict[str, Any] = {}

    def names_in(self, value: Any) -> list[str] | None:
        """The columns of X that `value` asks for, be they there or not; None if it is a table in its own right."""
        own = self.table.names if self.table else []
        if isinstance(value, (str, numbers.Integral)):
            name = str(value)
            if name in own:
                return [name]
            is_source = name in (TIME_BY_ROWS, file_names.GIVEN_AS_VALUES) or file_of(name)
            return None if is_source or self._embedded(name) is not None else [part.strip() for part in name.split(",")]
        if not isinstance(value, (list, tuple, pd.Index)) or not all(isinstance(name, str) for name in value):
            return None
        one_a_row = self.table is not None and len(value) == self.table.values.shape[0]
        are_names = len(set(value)) == len(value) > 0 and (not one_a_row or set(value) <= set(own))
        return list(value) if are_names else None

    def _embedded(self, name: Any) -> Any:
        return self.table.obsm.get(name) if self.table and isinstance(name, str) else None

    def can_find(self, value: Any, is_optional: bool) -> bool:
        """Whether `value`, which was given for the fit's rows, holds for these too."""
        if self._embedded(value) is not None or (isinstance(value, str) and value == TIME_BY_ROWS):
            return True
        names = self.names_in(value)
        is_there = is_path(self._given) or (self.table is not None and bool(set(names or ()) & set(self.table.names)))
        return names is not None and (is_there or not is_optional)

    def _require(self, option: str, names: Sequence[str]) -> Table:
        own = self.table.names if self.table else []
        for name in set(names).difference(own):
            near = difflib.get_close_matches(name, own, 1)
            raise ValueError(f"{option}: X has no column {name!r}, and there is no such file; " + (
                f"did you mean {near[0]!r}?" if near else f"name a column of X, or give the values as {option}="))
        assert self.table
        return self.table

    def _columns_of_file(self, names: Sequence[str]) -> str:
        path = file_of(self._given) or absolute(self._given)
        frame = ""
        if h5py.is_hdf5(path):
            with h5py.File(path, locking=False) as file:
                frame = "col_attrs/" if "col_attrs" in file else "obs/"
        return f"{path}:{frame}{','.join(names)}"

    def _write(self, table: Table, name: str) -> str:
        if table.values.shape[0] == 0 or (table.values.shape[1] == 0 and not table.labels):
            raise ValueError(f"{name} is empty: its shape is {table.values.shape}")
        write_table(table, self._folder / name)
        return name

    def add_sheet(self, option: str, value: Any, fitted_names: Sequence[str] = ()) -> None:
        """Covariates, a prior mean, times or sequences."""
        names = self.names_in(value)
        self.lookups[option] = value if self.can_find(value, is_optional=False) else None
        if names is not None and is_path(self._given):
            source = self._columns_of_file(names)
        elif names is not None:
            self.table = self._require(option, names).set_aside(names)
            source = "X:obs/" + ",".join(map(label_name, names))
        elif is_path(value) and self._embedded(value) is None:
            source = value if value == TIME_BY_ROWS else _source_of(value, option)
        else:
            sheet = sheet_of(self._embedded(value) if is_path(value) else value, option, fitted_names)
            listed = ":obs/" + ",".join(map(label_name, sheet.names)) if sheet.labels else ""
            source = self._write(sheet, file_names.of_table(option, value)) + listed
        self._words.append(OPTIONS[option].word(source))

    def _numbers(self, what: str, value: Any, file: str, by_position: bool = False) -> tuple[str, Table | None]:
        """The source of y or of a view, and its table if that is in memory."""
        names = self.names_in(value)
        if names is not None and is_path(self._given):
            return self._columns_of_file(names), None
        if names is not None:
            whole = self._require(what, names)
            table = whole.only(names)
            self._taken.update(name for name in names if name not in whole.labels)
        elif is_path(value) and self._embedded(value) is None:
            return _source_of(value, what), None
        else:
            table = _columns_of(self._embedded(value) if is_path(value) else value, what)
        if table.values.shape[1] == 0:
            raise ValueError(f"{what} has no columns of numbers")
        is_counted = by_position and table.is_named and pd.api.types.is_integer_dtype(table.rows)
        return self._write(replace(table, rows=None) if is_counted else table, file), table

    def add_view(self, name: str, value: Any) -> None:
        if "/" in name:
            raise ValueError(f"a view's name has letters, digits, _ and -, unlike {name!r}")
        self.lookups.setdefault("view", {})[name] = value if self.can_find(value, is_optional=False) else None
        is_of_columns = self.names_in(value) is not None
        file = file_names.of_columns(name) if is_of_columns else file_names.of_table(f"view.{name}", value)
        source, view = self._numbers(f"view {name}", value, file)
        if view and self.table and _one_was_renumbered(self.table.rows, view.rows):
            raise ValueError(f"X and the view {name} have as many rows, but one is indexed 0, 1, 2, ... and the other "
                             "is not. Views are matched by their index: give both the same one, or give the view as an "
                             "array to pair the rows by position")
        self._words.append(OPTIONS["view"].word(f"{name}={source}"))

    def add_targets(self, y: Any) -> None:
        """As in scikit-learn, an index of integers has no say in which rows go together."""
        source, self.targets = self._numbers("y", y, "y", by_position=True)
        self._words.append(OPTIONS["data"].word(source))

    def finish(self, option: str, left_out: Collection[str] = ()) -> list[str]:
        """X goes to `option`, less the columns that the others took and those `left_out`."""
        if self.table is None:
            return self._words if self._given is None else [OPTIONS[option].word(absolute(self._given)), *self._words]
        self.table = self.table.without({*self._taken, *left_out})
        if self.table.values.shape[1] == 0:
            raise ValueError(f"X has no columns of numbers to fit, only {texts(self.table.labels)[:8]}")
        return [OPTIONS[option].word(self._write(self.table, "X")), *self._words]


def _columns_of(value: Any, name: str) -> Table:
    """One axis is one column."""
    if isinstance(value, pd.Series):
        value = value.to_frame(name if value.name is None else value.name)
    elif not hasattr(value, "shape") or len(value.shape) == 1:
        value = np.asanyarray(value)
        value = value[:, None] if value.ndim == 1 else value
    return table_of(value, name)


def _source_of(path: Any, what: str) -> str:
    if path == file_names.GIVEN_AS_VALUES:
        raise ValueError(f"the fit that was loaded had {what} as values, which are not kept: give them again")
    return absolute(path)


def _one_was_renumbered(first: Any, second: Any) -> bool:
    """As reset_index leaves one of two tables that were filtered alike."""
    if not all(index is not None and pd.api.types.is_integer_dtype(index) for index in (first, second)):
        return False
    counted = pd.RangeIndex(len(first))
    return len(first) == len(second) and set(first) != set(second) and (counted.equals(first) or counted.equals(second))
