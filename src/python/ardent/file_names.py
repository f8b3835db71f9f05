"""The names of the tables' temporary files. The model records them, so `load` can tell how each was given."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

FOLDER_PREFIX = "ardent-"
GIVEN_AS_VALUES = "(given as values)"
OBSM = ".obsm."
ONE_COLUMN = "y.column"  # a y that has two axes, and only one column


def of_table(role: str, value: Any) -> str:
    """A `value` that is text is a key of obsm."""
    return role + OBSM + quote(value, safe="") if isinstance(value, str) else role


def of_columns(view: str) -> str:
    """For a view that is made of columns of X."""
    return f"X.{view}"


def matrix_in(source: str) -> str:
    """Which of an AnnData's matrices the source of X is, by its path in an .h5ad file."""
    is_staged = Path(source.partition(":")[0]).parent.name.startswith(FOLDER_PREFIX)
    if is_staged and OBSM in Path(source).name:
        return "obsm/" + unquote(Path(source).name.partition(OBSM)[2])
    found = re.search(r":(?:[^:]*/)?((?:layers|obsm)/[^/]+|raw/X)$", source)
    return "X" if not found else unquote(found[1]) if is_staged else found[1]


def as_given(source: str, role: str) -> str | None:
    """The key of obsm or GIVEN_AS_VALUES, if `of_table` named this source."""
    path = Path(source.partition(":obs/")[0])
    name, _, key = path.name.partition(OBSM)
    if not path.parent.name.startswith(FOLDER_PREFIX) or name != role:
        return None
    return unquote(key) or GIVEN_AS_VALUES
