"""Writes a table where the command can read it, in AnnData's layout, which has room for names and labels."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from ardent.tables import Table, holds_numbers, texts

INDEX = "_ardent_index"


def label_name(name: str) -> str:
    """A name as HDF5 can hold it."""
    is_path = all(part not in ("", ".") for part in name.split("/"))
    return name if is_path else name.replace("/", "_").replace(".", "_") or "_"


def _encoded(names: Any) -> Any:
    return np.array([name.encode("utf-8", "replace") for name in texts(names)] or [b""])


def _put_label(frame: Any, name: str, column: Any) -> None:
    """Dates and durations become seconds."""
    kind = pd.api.types.infer_dtype(column)
    if column.dtype.kind == "M" or kind in ("date", "datetime"):
        is_arrow = isinstance(column.dtype, pd.ArrowDtype)
        dates = pd.to_datetime(column.astype(object) if is_arrow else column, utc=True, errors="coerce")
        column = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    elif column.dtype.kind == "m" or kind == "timedelta":
        column = pd.to_timedelta(column).dt.total_seconds()
    if holds_numbers(column) and kind != "boolean":
        frame[name] = column.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
        return
    codes, levels = pd.factorize(column)
    frame[f"{name}/codes"] = codes
    frame[f"{name}/categories"] = _encoded(levels)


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


def write_table(table: Table, path: Path) -> None:
    with h5py.File(path, "w", locking=False) as file:
        file.attrs["encoding-type"] = "anndata"
        _put_values(file, table.values)
        for frame_name, names in (("obs", table.rows), ("var", table.columns)):
            file.create_group(frame_name).attrs["_index"] = INDEX
            if names is not None:
                file[frame_name][INDEX] = _encoded(names)
        for name, column in table.labels.items():
            _put_label(file["obs"], label_name(name), column)
