"""Spells as Python what a message spells as the command line (docs/architecture.md has the forms). Its prose stays."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ardent.options import OPTIONS, Option

COMMAND_LINE = re.compile(r"(?<=: )(ardent (?:sweep --|resume ).*)")
SETTING = re.compile(r"(?<![^\s(])--(?P<name>[a-z][a-z-]*)"
                     r"(?:(?P<joint>[ =])(?P<word>(?:'[^']*'|\\')+|\w(?:[\w,.=!-]*[\w=])?))?")
COLUMNS = re.compile(r"\bFILE:([a-z]+(?:,[a-z]+)*)")
RESUME = "the same call (which resumes if `out` is set)"


def keywords(values: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items()]


def _literal(option: Option, text: str) -> str:
    return text if option.name == "prior_sd" and text.replace(".", "", 1).isdigit() else repr(option.parse(text))


def with_keywords(text: str, tables: Mapping[str, str]) -> str:
    """Turns --latent-dims 6 into latent_dims=6. `tables` has Python's names for --data and --inputs."""
    def keyword(found: re.Match[str]) -> str:
        name, word = found["name"].replace("-", "_"), found["word"] or ""
        if not (option := OPTIONS.get(name)):
            return found[0]
        is_prose = word.replace("-", "").isalpha() and word not in option.argument.split("|")
        if name in tables or not word or (found["joint"] == " " and (is_prose or option.kind == "flag")):
            return tables.get(name, f"`{name}`") + (f" {word}" if word else "")
        return f"{name}={_literal(option, shlex.split(word)[0])}"

    return SETTING.sub(keyword, text)


def _settings(words: list[str]) -> Iterator[tuple[str, str]]:
    while words:
        flag, _, text = words.pop(0).partition("=")
        option = OPTIONS[flag[2:].replace("-", "_")]
        yield option.name, text or ("on" if option.kind == "flag" else words.pop(0))


@dataclass(frozen=True)
class Call:
    """The call that made a fit, so that advice can repeat it with changes. Keywords' values are Python's text."""

    options: Mapping[str, Any]  # the estimator's
    tables: Mapping[str, str]  # Python's names for --data and --inputs, in the order of fit's arguments
    given: Mapping[str, str]  # the tables that were given to fit as keywords

    def sweep(self, changes: Mapping[str, str]) -> str:
        return f"ardent.sweep({', '.join(['model', *self.tables.values(), *keywords({**self.given, **changes})])})"

    def result(self, name: str) -> str:
        return f"model.{name}_"

    def _command(self, line: str) -> str:
        if line.startswith("ardent resume"):
            return RESUME
        try:
            texts = dict(_settings(shlex.split(line)[2:]))
        except (KeyError, IndexError, ValueError):  # a user's own text, such as a column's name
            return line
        out = texts.pop("out", None)
        changes = {name: _literal(OPTIONS[name], text) for name, text in texts.items() if name in self.options
                   and not OPTIONS[name].is_source and OPTIONS[name].text(self.options[name]) != text}
        return self.sweep(changes | ({} if self.options["out"] is None else {"out": repr(out)}))

    def _names(self, text: str) -> str:
        for name, own in (("ardent sweep", "ardent.sweep"), ("ardent resume", RESUME),
                          ("ardent export's outliers.csv", self.result("outliers"))):
            text = text.replace(name, own)
        return with_keywords(COLUMNS.sub(lambda found: repr(found[1].split(",")), text), self.tables)

    def reword(self, text: str) -> str:
        return "".join(self._command(part) if place % 2 else self._names(part)
                       for place, part in enumerate(COMMAND_LINE.split(text)))
