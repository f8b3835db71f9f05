"""Arrays, data frames, sparse matrices and AnnData in one form: numbers, names and labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse
from sklearn.utils import check_array

# As pandas infers them of a column of objects.
NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")

# Of a column of text: the cells that are looked at, and the different decimals among them that labels may have.
CELLS_SAMPLED, MOST_DECIMAL_LABELS = 2000, 3


def texts(names: Any) -> list[str]:
    return [] if names is None else list(map(str, names))


@dataclass(frozen=True)
class Table:
    values: Any  # [rows, columns], dense or sparse; or an array of trials, with three axes
    rows: Any = None  # a pandas index, if the table has names
    columns: Any = None
    labels: dict[str, Any] = field(default_factory=dict)  # a series for each column that is not fitted
    obsm: Mapping[str, Any] = field(default_factory=dict)  # AnnData's further tables of the same rows

    @property
    def is_named(self) -> bool:
        return self.rows is not None

    @property
    def names(self) -> list[str]:
        return [*texts(self.columns), *self.labels]

    def _places(self, names: Collection[str]) -> Any:
        return np.isin(texts(self.columns), list(names))

    def _with_columns(self, places: Any) -> "Table":
        return replace(self, values=self.values[:, places], columns=self.columns[places])

    def without(self, names: Collection[str]) -> "Table":
        places = self._places(names)
        return self._with_columns(np.flatnonzero(~places)) if places.any() else self

    def only(self, names: Sequence[str]) -> "Table":
        """Those columns of numbers, in that order."""
        if any(name in self.labels for name in names):
            found = self.set_aside(names).labels
            return table_of(pd.DataFrame({name: found[name].array for name in names}, index=self.rows))
        return replace(self._with_columns(self._find(names)), labels={})

    def _find(self, names: Sequence[str]) -> list[int]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(texts(self.columns)):
            places.setdefault(name, []).append(place)
        for name in names:
            if len(places[name]) > 1:
                raise ValueError(f"X has {len(places[name])} columns named {name!r}")
        return [places[name][0] for name in names]

    def set_aside(self, names: Sequence[str]) -> "Table":
        """Those columns become labels."""
        moved = [name for name in names if name not in self.labels]
        if not moved:
            return self
        cells = self.values[:, self._find(moved)]
        cells = cells.toarray() if sparse.issparse(cells) else cells
        labels = {name: pd.Series(cells[:, place]) for place, name in enumerate(moved)}
        return replace(self.without(moved), labels=self.labels | labels)


def is_anndata(value: Any) -> bool:
    return hasattr(value, "obs_names") and hasattr(value, "layers")


def holds_numbers(column: Any) -> bool:
    if column.dtype == object:
        return types.infer_dtype(column, skipna=True) in NUMBER_KINDS
    return bool(types.is_numeric_dtype(column.dtype))


def _check_label(name: str, column: Any) -> None:
    """A column of numbers with a slip in it would be left out of the fit in silence."""
    if not (column.dtype == object or types.is_string_dtype(column)) or isinstance(column.dtype, pd.CategoricalDtype):
        return
    seen = column.dropna().iloc[::1 + len(column) // CELLS_SAMPLED].astype(str)
    numbers = pd.to_numeric(seen.str.replace(",", "."), errors="coerce").astype(float)
    is_number = numbers.notna()
    if is_number.mean() > 0.5 or numbers[numbers % 1 > 0].nunique() > MOST_DECIMAL_LABELS:
        cause = "numbers as text" if is_number.all() else f"{seen[~is_number].iloc[0]!r} among numbers"
        raise ValueError(f"the column {name!r} holds {cause}. Make it numeric to fit it, or categorical to keep it as "
                         "a label")


def _cells_of(frame: Any) -> Any:
    if len(frame.columns) and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes):
        return frame.sparse.to_coo().tocsr()
    if any(types.is_complex_dtype(kind) for kind in frame.dtypes):
        raise ValueError("Complex data not supported")
    if any(kind == object for kind in frame.dtypes):
        frame = frame.astype("Float64")
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _frame_table(frame: Any, known: Collection[str] | None) -> Table:
    is_number = np.array([isinstance(kind, np.dtype) and kind.kind in "biuf" or holds_numbers(frame.iloc[:, place])
                          for place, kind in enumerate(frame.dtypes)], dtype=bool)
    labels = {str(frame.columns[place]): frame.iloc[:, place] for place in np.flatnonzero(~is_number)}
    for name, column in labels.items():
        if known is not None and name not in known:
            _check_label(name, column)
    numeric = frame if is_number.all() else frame.iloc[:, is_number]
    return Table(_cells_of(numeric), frame.index, numeric.columns, labels)


def _checked(values: Any, name: str = "X") -> Any:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    if isinstance(values, np.matrix):
        values = np.asarray(values)
    # The command names any infinite cell, and knows which models take missing ones.
    values = check_array(values, accept_sparse=("csr", "csc"), dtype=(np.float64, np.float32), allow_nd=True,
                         ensure_all_finite=False, input_name=name)
    if values.ndim > 3:
        raise ValueError(f"{name} has {values.ndim} axes; a table has two, and an array of trials three")
    return values


def anndata_table(adata: Any, layer: str | None = None) -> Table:
    if layer is not None and layer not in adata.layers:
        raise ValueError(f"the AnnData has no layer {layer!r}; it has {list(adata.layers)}")
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None:
        raise ValueError(f"the AnnData has no X; its layers are {list(adata.layers)}")
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix  # a sparse one that is backed by a file
    return Table(_checked(matrix), adata.obs_names, adata.var_names,
                 {str(name): column for name, column in adata.obs.items()}, adata.obsm)


def table_of(value: Any, name: str = "X", known: Collection[str] | None = ()) -> Table:
    """The text columns that are `known`, or with None all of them, are taken as labels without question."""
    if isinstance(value, Table):
        return value
    if is_anndata(value):
        return anndata_table(value)
    if isinstance(value, pd.DataFrame):
        return _frame_table(value, known)
    return Table(_checked(value, name))


def sheet_of(value: Any, name: str, fitted_names: Sequence[str] = ()) -> Table:
    """What is known of the rows. It may be one column. If any holds text or dates, all are labels, in their order."""
    if sparse.issparse(value):
        return table_of(value, name)
    if np.ndim(value) not in (1, 2):
        raise ValueError(f"{name} takes the names of columns, or a value for each row, not {value!r:.80}")
    frame = pd.DataFrame(value)
    rows = frame.index if isinstance(value, (pd.Series, pd.DataFrame)) else None
    has_headings = isinstance(value, pd.DataFrame) or getattr(value, "name", None) is not None
    headings = texts(frame.columns)
    if not has_headings:
        numbered = [name] if len(headings) == 1 else [f"{name}_{place + 1}" for place in range(len(headings))]
        headings = list(fitted_names) if len(fitted_names) == len(headings) else numbered
    table = table_of(frame, name, known=None)
    if not table.labels:
        return Table(table.values, rows, frame.columns if has_headings else None)
    if len(set(headings)) < len(headings):
        raise ValueError(f"{name} has several columns of one name: {headings}")
    labels = {heading: frame.iloc[:, place] for place, heading in enumerate(headings)}
    return Table(table.values[:, :0], rows, labels=labels)
