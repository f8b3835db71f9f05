"""Writes a table where the command can read it, in AnnData's layout, which has room for names and labels."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from ardent.frames import holds_lists, holds_numbers, typed
from ardent.reading import LAYERS, RAW
from ardent.tables import Table, texts

INDEX = "_ardent_index"


def label_name(name: str) -> str:
    """A name as HDF5 can hold it."""
    is_path = all(part not in ("", ".") for part in name.split("/"))
    return name if is_path else name.replace("/", "_").replace(".", "_") or "_"


def _encoded(names: Any) -> Any:
    return np.array([name.encode("utf-8", "replace") for name in texts(names)] or [b""])


def holds_dates(column: Any) -> bool:
    return bool(column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in ("date", "datetime"))


def _in_seconds(column: Any) -> Any:
    """If it holds dates or durations."""
    if holds_dates(column):
        is_arrow = isinstance(column.dtype, pd.ArrowDtype)
        dates = pd.to_datetime(column.astype(object) if is_arrow else column, utc=True, errors="coerce")
        return (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    if column.dtype.kind == "m" or pd.api.types.infer_dtype(column) == "timedelta":
        return pd.to_timedelta(column).dt.total_seconds()
    return column


def _put_label(frame: Any, name: str, column: Any) -> None:
    """Each value in its own type, as anndata writes it, so that the command alone turns values into text."""
    column = typed(_in_seconds(column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column))
    kind = pd.api.types.infer_dtype(column)
    if column.dtype.kind in "iu":
        frame[f"{name}/values" if column.hasnans else name] = column.fillna(0).to_numpy(f"{column.dtype.kind}8")
        if column.hasnans:
            frame[f"{name}/mask"] = column.isna().to_numpy()
    elif holds_numbers(column) and kind not in ("boolean", "integer", "complex"):
        frame[name] = column.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    else:
        frame[f"{name}/codes"], levels = pd.factorize(column)
        values = pd.Series(np.asarray(levels)).infer_objects().to_numpy()
        frame[f"{name}/categories"] = values if values.dtype.kind in "biuf" and len(values) else _encoded(levels)


def _put_values(file: Any, values: Any) -> None:
    if not sparse.issparse(values):
        file["X"] = values
        return
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    stored = values.indptr[-1]
    file["X/data"], file["X/indices"], file["X/indptr"] = values.data[:stored], values.indices[:stored], values.indptr
    file["X"].attrs.update({"encoding-type": f"{values.format}_matrix", "shape": values.shape})


def write_table(table: Table, path: Path) -> str:
    """Gives the command's source for it. That names the table's layer, so that the model records it."""
    is_linked = table.matrix == RAW or table.matrix.startswith(LAYERS)
    with h5py.File(path, "w", locking=False) as file:
        file.attrs["encoding-type"] = "anndata"
        _put_values(file, table.values)
        for frame_name, names in (("obs", table.rows), ("var", table.columns)):
            file.create_group(frame_name).attrs["_index"] = INDEX
            if names is not None:
                file[frame_name][INDEX] = _encoded(names)
        for name, column in table.labels.items():
            if not holds_lists(column):
                _put_label(file["obs"], label_name(name), column)
        if is_linked:
            file[quote(table.matrix)], file["raw/var"] = file["X"], file["var"]
    return f"{path.name}:{quote(table.matrix)}" if is_linked else path.name
