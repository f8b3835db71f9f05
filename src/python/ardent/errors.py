"""What the package raises and warns of. Bad input is a plain ValueError."""

import inspect
import warnings
from collections.abc import Iterable

from sklearn import exceptions


class ArdentWarning(UserWarning):
    """A doubt about the data or the result."""


class ConvergenceWarning(ArdentWarning, exceptions.ConvergenceWarning):
    """The objective may still improve."""


class Stopped(RuntimeError):
    """A signal or `max_time` ended a run before it had a result. With `out`, the same call goes on with it."""


def warn(messages: Iterable[str]) -> None:
    """Each is reported at the caller's own line."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("ardent", "sklearn", "contextlib"):
        level, frame = level + 1, frame.f_back
    for message in dict.fromkeys(messages):
        unfinished = message.startswith(("Not converged", "stopped early"))
        warnings.warn(message, ConvergenceWarning if unfinished else ArdentWarning, stacklevel=level)
