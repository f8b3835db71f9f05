"""The datasets of a result file."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py


class Arrays(Mapping[str, Any]):
    """By path, as in arrays["params/ard"]. Each is read when it is asked for, and text comes as str."""

    def __init__(self, source: bytes | Path) -> None:
        self._source = source

    def _open(self) -> Any:
        if isinstance(self._source, bytes):
            return h5py.File(io.BytesIO(self._source))
        return h5py.File(self._source, locking=False)

    def __getitem__(self, name: str) -> Any:
        with self._open() as file:
            dataset = file.get(name)
            if not isinstance(dataset, h5py.Dataset):
                raise KeyError(name)
            return (dataset.asstr("utf-8", "replace") if h5py.check_string_dtype(dataset.dtype) else dataset)[()]

    def __contains__(self, name: object) -> bool:
        with self._open() as file:
            return isinstance(file.get(name), h5py.Dataset)

    def __iter__(self) -> Iterator[str]:
        names: list[str] = []
        with self._open() as file:
            file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        return iter(names)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Arrays({', '.join(name for name in self if not name.startswith(('run/', 'settings/')))})"

    def attribute(self, name: str) -> Any:
        with self._open() as file:
            value = file.attrs.get(name)
        return value.decode("utf-8", "replace") if isinstance(value, bytes) else value

    def group(self, name: str) -> dict[str, Any]:
        return {path.removeprefix(f"{name}/"): self[path] for path in self if path.startswith(f"{name}/")}

    def names(self, name: str) -> list[str]:
        """A list of texts; empty if there is none."""
        return list(self.get(name, ()))
