"""The command's messages as Python: its options as keywords, and its command lines as calls that can be run."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ardent.options import OPTIONS

OPTION = re.compile(r"(?P<lead>\b(?:[Aa]dd|[Ww]ithout) )?(?<![^\s(>])--(?P<name>[a-z][a-z-]*)"
                    r"(?:(?P<joint>[ =])(?P<word>'[^']*'|\w(?:[\w,.=!-]*[\w=])?))?")


def keywords(values: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items()]


def _literal(name: str, text: str) -> str:
    value = OPTIONS[name].parse(text)
    return text if name == "prior_sd" and text.replace(".", "", 1).isdigit() else repr(value)


def with_keywords(text: str, tables: Mapping[str, str]) -> str:
    """Turns --latent-dims 6 into latent_dims=6. `tables` has Python's names for --data and --inputs."""
    def keyword(found: re.Match[str]) -> str:
        name, lead, word = found["name"].replace("-", "_"), found["lead"] or "", found["word"] or ""
        option, rest = OPTIONS.get(name), f" {word}" if word else ""
        if not option:
            return found[0]
        if name in tables:
            return lead + tables[name] + rest
        if option.kind == "flag" and found["joint"] != "=":
            is_off = lead.lower() == "without "
            return (f"{lead[:4]} {name}=False" if is_off else f"{lead}{name}=True") + rest
        is_value = (found["joint"] == "=" or word in option.argument.split("|") or re.match(r"[\d']|\w+!?[,=]", word)
                    or (lead.lower() == "add " and option.kind == "text"))
        if word and is_value:
            return f"{lead}{name}={_literal(name, word.strip(chr(39)))}"
        return f"{lead}`{name}`{rest}"

    return OPTION.sub(keyword, text)


@dataclass(frozen=True)
class Call:
    """The call that made a fit, so that advice can repeat it with changes. Keywords' values are Python's text."""

    options: Mapping[str, Any]  # the estimator's
    tables: Mapping[str, str]  # Python's names for --data and --inputs, in the order of fit's arguments
    given: Mapping[str, str]  # the tables that were given to fit as keywords

    def fit(self, changes: Mapping[str, str]) -> str:
        arguments = [*self.tables.values(), *keywords(self.given)]
        return f"model.set_params({', '.join(keywords(changes))}).fit({', '.join(arguments)})"

    def sweep(self, changes: Mapping[str, str]) -> str:
        return f"ardent.sweep({', '.join(['model', *self.tables.values(), *keywords({**self.given, **changes})])})"

    def result(self, name: str) -> str:
        return f"model.{name}_"

    def _changes(self, command_line: str, is_whole: bool) -> dict[str, str]:
        """The options of the command line that differ from the estimator's. A whole line leaves out the defaults."""
        words = shlex.split(command_line)
        texts = {name: option.default_text for name, option in OPTIONS.items() if is_whole and option.kind == "choices"}
        while words:
            flag, _, text = words.pop(0).partition("=")
            option = OPTIONS[flag[2:].replace("-", "_")]
            texts[option.name] = text or ("on" if option.kind == "flag" else words.pop(0))
        out = texts.pop("out", None)
        changes = {name: _literal(name, text) for name, text in texts.items() if name in self.options
                   and not OPTIONS[name].is_source and OPTIONS[name].text(self.options[name]) != text}
        return changes | ({} if self.options["out"] is None else {"out": repr(out)})

    def reword(self, text: str) -> str:
        def whole(found: re.Match[str]) -> str:
            return (self.sweep if found[1] == "sweep" else self.fit)(self._changes(found[2], is_whole=True))

        for pattern, rewording in (
                (r"(?<=: )ardent (fit|sweep) (--.*--out .*)", whole),
                (r"ardent sweep with (--[a-z-]+ \d(?:[\d,-]*\d)?)",
                 lambda found: self.sweep(self._changes(found[1], is_whole=False))),
                (r"run ardent resume on this folder with --max-evals (\d+)",
                 lambda found: f"give max_evals={found[1]}, which resumes if out is set"),
                (r"(?<=with a checkpoint; )go on with: ardent resume .*",
                 lambda found: "if out is set, the same call goes on"),
                (r"ardent export lists them in outliers.csv", lambda found: f"{self.result('outliers')} lists them"),
                (r"(?<=as in )FILE:(\w+(?:,\w+)*)", lambda found: repr(found[1].split(","))),
                (r"\bardent sweep\b", lambda found: "ardent.sweep")):
            text = re.sub(pattern, rewording, text)
        return with_keywords(text, self.tables)
