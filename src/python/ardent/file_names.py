"""The names of the tables' temporary files. The model records them, so `load` can tell how each was given."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

FOLDER_PREFIX = "ardent-"
GIVEN_AS_VALUES = "(given as values)"
OBSM = ".obsm."


def of_table(role: str, value: Any) -> str:
    """A `value` that is text is a key of obsm."""
    return role + OBSM + quote(value, safe="") if isinstance(value, str) else role


def of_columns(view: str) -> str:
    """For a view that is made of columns of X."""
    return f"X.{view}"


def as_given(source: str, role: str) -> str | None:
    """The key of obsm or GIVEN_AS_VALUES, if `of_table` named this source."""
    path = Path(source.partition(":obs/")[0])
    name, _, key = path.name.partition(OBSM)
    if not path.parent.name.startswith(FOLDER_PREFIX) or name != role:
        return None
    return unquote(key) or GIVEN_AS_VALUES
