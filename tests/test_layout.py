"""Includes point down, and each outside library is known to one folder (docs/architecture.md)."""

import graphlib
import re

import pytest

from support.program import PROJECT

pytestmark = pytest.mark.plain

LEVELS = dict(base=0, comm=1, kernels=1, config=1, linalg=2, io=2, optim=2, models=3, fit=4, sweep=5, report=5,
              cli=6, api=6)
OWNERS = {"mpi.h": "comm", "immintrin.h": "kernels", "ini.h": "config", "cblas.h": "linalg", "lapacke.h": "linalg",
          "hdf5.h": "io", "csv.h": "io", "zlib.h": "io", "matio.h": "io", "lzf.h": "io",
          "Random123/philox.h": "base"}
GP_LEVELS = ["data", "likelihoods", "parts", "latents", "covariance", "posterior", "predict", "terms", "objective",
             "results", "summary", "fitting"]
SOURCES = {path.relative_to(PROJECT / "src"): path.read_text() for path in (PROJECT / "src").rglob("*.[ch]")}


def found(pattern):
    matches = [(path, match) for path, text in SOURCES.items() for match in re.findall(pattern, text)]
    assert matches
    return matches


def test_includes_point_down():
    assert not [(path, folder) for path, folder in found(r'#include "(\w+)/')
                if folder != path.parts[0] and LEVELS[folder] >= LEVELS[path.parts[0]]]


def test_includes_point_down_among_the_gp_folders():
    assert not [(path, folder) for path, folder in found(r'#include "models/gp/(\w+)/')
                if len(path.parts) > 3 and GP_LEVELS.index(folder) > GP_LEVELS.index(path.parts[2])]


def test_includes_make_no_circle():
    """A source file and its header count as one."""
    includes = graphlib.TopologicalSorter()
    for path, header in found(r'#include "(\S+)\.h"'):
        unit = str(path.with_suffix(""))
        if header != unit:
            includes.add(unit, header)
    includes.prepare()  # raises CycleError, which lists the circle


def test_each_library_has_one_owner():
    assert not [(path, header) for path, header in found(r"#include <(\S+)>")
                if OWNERS.get(header, path.parts[0]) != path.parts[0]]


def test_only_the_registry_knows_the_models():
    assert not [(path, model) for path, model in found(r'#include "models/(\w+)/')
                if path.parts[:2] not in [("models", model), ("models", "registry.c")]]


def test_only_the_command_line_prints_or_exits():
    assert {path.parts[0] for path, _ in found(r"\b(printf|puts|perror|exit|abort)\(|\bstd(?:out|err)\b")} == {"cli"}


def test_nothing_above_the_models_names_one():
    named = found(r'"(gplvm|sparse-gp|linear|linear-offset)"')
    assert not [(path, name) for path, name in named if LEVELS[path.parts[0]] > LEVELS["models"]]


def test_only_the_objective_sums_an_evaluation_over_ranks():
    assert {str(path) for path, _ in found(r"\bexchange_sum\(gp")} == {"models/gp/objective/objective.c"}
    assert not [path for path, _ in found(r"\bcomm_\w+\(")
                if path.parent.name in ("statistics", "bound", "covariance", "noise")]
