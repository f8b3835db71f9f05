"""The command's advice as Python. Its command lines would name temporary files, which are gone."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from ardent.options import OPTIONS

REWORDINGS = [
    (r"run ardent resume on this folder with --max-evals (\d+)", r"give max_evals=\1, which resumes if out is set"),
    (r"with a checkpoint; go on with: ardent resume .*", "with a checkpoint; if out is set, the same call goes on"),
    (r"ardent sweep\b(?! --)", "ardent.sweep"),
]


def _changes(command_line: str, current: Mapping[str, Any]) -> list[str]:
    """The options of the command line that differ from `current`, as keywords."""
    words, changes = shlex.split(command_line), []
    while words:
        flag, _, text = words.pop(0).partition("=")
        option = OPTIONS[flag[2:].replace("-", "_")]
        text = "on" if option.kind == "flag" else text or words.pop(0)
        if option.name == "out":
            changes += [f"out={text!r}"] if current["out"] is not None else []
        elif option.name in current and not option.is_source and option.text(current[option.name]) != text:
            changes.append(f"{option.name}={option.parse(text)!r}")
    return changes


def in_python(text: str, current: Mapping[str, Any], tables: str) -> str:
    """`current` has the estimator's options, and `tables` is "X" or "X, y"."""
    def call(found: re.Match[str]) -> str:
        changes = ", ".join(_changes(found[2], current))
        return (f"ardent.sweep(model, {tables}, {changes})" if found[1] == "sweep"
                else f"model.set_params({changes}).fit({tables})")

    text = re.sub(r"(?<=: )ardent (fit|sweep) (--.* --out .*)", call, text)
    for pattern, rewording in REWORDINGS:
        text = re.sub(pattern, rewording, text)
    return text


def with_keywords(text: str) -> str:
    """Turns --latent-dims 6 into latent_dims=6."""
    def keyword(found: re.Match[str]) -> str:
        option, word = OPTIONS.get(found[1].replace("-", "_")), found[2] or ""
        if not option:
            return found[0]
        if option.kind != "flag" and (word[:1].isdigit() or word and word in option.argument.split("|")):
            return f"{option.name}={option.parse(word)!r}"
        return option.name + ("=True" if option.kind == "flag" else "") + (word and f" {word}")

    return re.sub(r"(?<!\S)--([a-z][a-z-]*)(?: (\w(?:[\w,.-]*\w)?))?", keyword, text)
