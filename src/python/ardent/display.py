"""Summaries and reports, as text and for notebooks."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

# The parts of a summary in their order, each with what leads its lines.
LEADS = {"verdict": "", "stop": "", "table": "", "findings": "", "warnings": "Warning: ", "advice": "Next: "}


@dataclass(frozen=True, repr=False)
class Summary:
    """What the command prints at the end of a run."""

    title: str
    parts: Mapping[str, str]

    def _lines(self, part: str) -> list[str]:
        return [LEADS[part] + line for line in self.parts.get(part, "").splitlines()]

    def __repr__(self) -> str:
        return "\n\n".join([self.title, *("\n".join(lines) for part in LEADS if (lines := self._lines(part)))])

    def _repr_html_(self) -> str:
        pieces = [f"<p><code>{html.escape(self.title)}</code></p>"]
        for part in LEADS:
            lines = [html.escape(line) for line in self._lines(part)]
            if part == "table" and lines:
                pieces.append("<pre>" + "\n".join(lines) + "</pre>")
            else:
                pieces += [f"<p><b>{line}</b></p>" if part == "warnings" else f"<p>{line}</p>" for line in lines]
        # The classes keep MathJax from reading dollar signs in a column's name.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width: 60em">{"".join(pieces)}</div>'


@dataclass(frozen=True, repr=False)
class Report:
    """The page of `ardent report`. A notebook shows it inline."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_text(self.html, "utf-8")

    def __repr__(self) -> str:
        return f"<report with {self.html.count('<figure')} figures: show it in a notebook, or save(path)>"

    def _repr_html_(self) -> str:
        """In a frame, so that its styles and the notebook's stay apart."""
        return (f'<iframe srcdoc="{html.escape(self.html)}" title="ardent report" sandbox="allow-downloads" '
                'style="width: 100%; height: 48em; border: 0; resize: vertical"></iframe>')
