"""Puts predicted cells into the gaps of the caller's own table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ardent.errors import warn
from ardent.tables import holds_numbers, is_anndata, table_of, texts

# From the scale of --preprocess back to the data's. A predicted mean becomes a median.
RESTORERS: dict[str, Callable[[Any], Any]] = {
    "none": lambda cells: cells,
    "sqrt": lambda cells: np.maximum(cells, 0) ** 2,
    "log1p": lambda cells: np.expm1(np.maximum(cells, 0)),
}


def restorer_of(method: str) -> Callable[[Any], Any]:
    if method not in RESTORERS:
        raise ValueError(f"impute cannot undo preprocess={method!r}; reconstruct gives the cells on that scale")
    return RESTORERS[method]


def _origins(own_names: Sequence[str], width: int, fitted_names: Sequence[str], kept: Any) -> Any:
    """For each column of the table, its place among the fitted ones, or -1. Names that repeat go in their order."""
    origins = np.full(width, -1)
    if own_names and fitted_names:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(fitted_names):
            places.setdefault(name.strip(), []).append(place)
        for column, name in enumerate(own_names):
            origins[column] = places[name.strip()].pop(0) if places.get(name.strip()) else -1
    else:
        kept = np.arange(width) if kept is None else kept
        origins[kept] = np.arange(len(kept))
    return origins


def _filled(values: Any, predicted: Any, origins: Any) -> Any:
    """A copy."""
    if sparse.issparse(values):
        entries = values.tocoo(copy=True)
        gaps = np.isnan(entries.data) & (origins[entries.col] >= 0)
        entries.data[gaps] = predicted[entries.row[gaps], origins[entries.col[gaps]]]
        return entries.asformat(values.format)
    rows, columns = np.nonzero(np.isnan(values) & (origins >= 0))
    values = values.copy()
    values[rows, columns] = predicted[rows, origins[columns]]
    return values


def fill_gaps(X: Any, predicted: Any, fitted_names: Sequence[str], kept: Any, axes: str) -> Any:
    """`predicted` has the fitted columns: those of `fitted_names`, or with no names those at the places `kept`."""
    table = table_of(X, known=None)
    if table.values.ndim == 3:
        order = [[axis.strip() for axis in axes.split(",")].index(axis) for axis in ("trial", "time", "unit")]
        trials = table.values.transpose(order)
        rows = fill_gaps(trials.reshape(-1, trials.shape[2]), predicted, fitted_names, kept, axes)
        return rows.reshape(trials.shape).transpose(np.argsort(order))
    origins = _origins(texts(table.columns), table.values.shape[1], fitted_names, kept)
    values = _filled(table.values, predicted, origins)
    if np.isnan(values.data if sparse.issparse(values) else values).any():
        warn(["cells stay missing in columns that the model does not predict"])
    if is_anndata(X):
        X = X.to_memory(copy=True)
        X.X = values
        return X
    if not isinstance(X, pd.DataFrame):
        return values
    frame = X.copy()
    numeric = [place for place in range(X.shape[1]) if holds_numbers(X.iloc[:, place])]
    for column, place in enumerate(numeric):
        if origins[column] >= 0 and X.iloc[:, place].hasnans:
            cells = values[:, [column]]
            frame.isetitem(place, (cells.toarray() if sparse.issparse(cells) else cells).ravel())
    return frame
