"""The fitted estimator of a run's folder."""

import os
import re
from pathlib import Path
from typing import Any

from ardent import file_names
from ardent.arrays import Arrays
from ardent.estimator import Estimator
from ardent.gplvm import GPLVM
from ardent.options import OPTIONS
from ardent.reading import LAYERS, OBSM, RAW
from ardent.regression import LinearNetwork, SparseGP
from ardent.sources import absolute, views_of
from ardent.stored import CHECKPOINT_FILE, StoredRun, view_columns

ESTIMATORS = {cls._model: cls for cls in (GPLVM, SparseGP, LinearNetwork)}
LATEST_FORMAT = 3

# The first release had none of these parts, so its files do not record them.
PLAIN_MODEL = {"noise_model": "shared", "robust": "off", "offsets": "off", "likelihood": "gaussian"}


def _columns_or_source(source: str, data: str) -> str:
    """Columns that were named are looked up in new tables too. Any other source was for the fit's rows alone."""
    path, colon, names = source.rpartition(":")
    names = re.sub(r"^/?(mod/)?[^/]+/(?=obsm?/)", "", names)  # a MuData's modality
    for frame in ("obs/", "col_attrs/", OBSM):
        if names.startswith(frame):
            return ",".join(name.removeprefix(frame) for name in names.split(","))
    return names if colon and not names.startswith("/") and path == data.partition(":")[0] else source


def _recorded_options(model: Arrays, cls: type[Estimator]) -> dict[str, Any]:
    settings = PLAIN_MODEL | {name.replace("-", "_"): text for name, text in model.group("settings").items()}
    options = {name: OPTIONS[name].parse(text) for name, text in settings.items()
               if name in OPTIONS and hasattr(cls, name)}
    data = settings.get(cls._role_of_x, "")
    for name, value in options.items():
        if value and name == "view":
            options[name] = views = views_of(value)
            for view, source in views.items():
                views[view] = (view_columns(model, view) if Path(source).name == file_names.of_columns(view) else
                               file_names.as_given(source, f"view.{view}") or _columns_or_source(source, data))
        elif value and OPTIONS[name].is_source:
            options[name] = file_names.as_given(value, name) or _columns_or_source(value, data)
    matrix = file_names.matrix_in(data)
    return options | {name: matrix.removeprefix(prefix) for name, prefix in (("layer", LAYERS), ("use_rep", OBSM))
                      if matrix.startswith(prefix)} | {"use_raw": matrix == RAW}


def load(folder: str | os.PathLike[str]) -> Any:
    """The fitted estimator of a fit's folder, of a sweep's, or of a model.h5, whether Python or the command made it.

    It needs the folder no more. If that holds a checkpoint, `fit` on the same data goes on from there.
    """
    path = Path(absolute(folder))
    if not path.exists():
        raise ValueError(f"{folder} does not exist")
    stored = StoredRun.read(path)
    try:
        kind, version = stored.model.attribute("model"), stored.model.attribute("format_version")
        is_fit = kind in ESTIMATORS and "objective" in stored.model and "settings/model" in stored.model
    except (OSError, KeyError):
        raise ValueError(f"{folder} is damaged, or is not a result of ardent") from None
    if version is not None and version > LATEST_FORMAT:
        raise ValueError(f"{folder} has format version {version}, and needs a later ardent")
    if not is_fit:
        raise ValueError(f"{folder} is not the result of a fit")
    cls = ESTIMATORS[kind]
    out = str(path) if (path / CHECKPOINT_FILE).exists() else None
    estimator = cls(**_recorded_options(stored.model, cls), out=out)._adopt(stored)
    if Path(stored.model.get("settings/data", "")).name == file_names.ONE_COLUMN:
        estimator._y_has_two_axes = True
    return estimator
