"""The command's progress lines as a bar, in terminals and notebooks."""

import re
import sys
import warnings
from typing import Any

import tqdm

PAUSE = "--progress-every=0.1"

TIMED_LINE = re.compile(r" *\d[\d.]* (?:s|min|h|d)(?: \d+ (?:s|min|h))?  (starting|evaluation .*|\d+% of the rows)$")
EVALUATION = re.compile(r"evaluation (\d+)  (objective \S+).*  \((.*)\)$")
ROWS_DONE = re.compile(r"(\d+)% of the rows")
FITS_DONE = re.compile(r"\[(\d+)/(\d+)\] ")


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """With `most_evaluations` it counts those; else the rows or the fits. Nothing shows of a very short run."""

    def __init__(self, title: str, quiet: bool, most_evaluations: int | None = None) -> None:
        self._title, self._most_evaluations = title, most_evaluations
        self._is_shown = not quiet and _is_watched()
        self._bar: Any = None

    def takes(self, line: str) -> bool:
        """Whether the line is one of progress, which the log then does without."""
        timed, fits = TIMED_LINE.match(line), FITS_DONE.match(line)
        if fits:
            self._show(int(fits[1]), int(fits[2]), "{n} of {total} fits")
        elif timed and (rows := ROWS_DONE.match(timed[1])):
            self._show(int(rows[1]), 100, "{n}% of the rows")
        elif timed and self._most_evaluations and (now := EVALUATION.match(timed[1])):
            done = int(now[1])
            self._show(done, max(done, self._most_evaluations), "{n} of at most {total} evaluations",
                       ", ".join(filter(None, now.groups()[1:])))
        return bool(timed)

    def _show(self, done: int, total: int, counted: str, detail: str = "") -> None:
        if not self._is_shown:
            return
        if self._bar is None:
            with warnings.catch_warnings():  # a notebook without widgets gets a bar of text
                warnings.simplefilter("ignore", tqdm.TqdmWarning)
                from tqdm.auto import tqdm as bar
            self._bar = bar(desc=self._title, total=total, initial=done, leave=False, dynamic_ncols=True,
                            bar_format="{desc}: {bar} " + counted + " [{elapsed}{postfix}]")
        self._bar.n, self._bar.total = done, total
        self._bar.set_postfix_str(detail)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
