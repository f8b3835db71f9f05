"""The result files of a run, held in memory so that an estimator needs no folder."""

from dataclasses import dataclass
from pathlib import Path

from ardent.arrays import Arrays

MODEL_FILE, CHECKPOINT_FILE = "model.h5", "checkpoint.h5"
SWEEP_FILE, RANKING_FILE, BEST_MODEL_FILE = "sweep.h5", "ranking.h5", "best/model.h5"


def view_columns(model: Arrays, view: str) -> list[str]:
    """The names of a further view's columns as it was given, before `top_columns`."""
    return model.names(f"views/{view}/preparation/columns") or model.names(f"views/{view}/names/columns")


@dataclass(frozen=True, repr=False)
class StoredRun:
    files: dict[str, bytes]  # by their paths in the run's folder

    @classmethod
    def read(cls, path: Path) -> "StoredRun":
        """From the folder of a fit or of a sweep, or from a model.h5."""
        if not path.is_dir():
            return cls({MODEL_FILE: path.read_bytes()})
        names = [SWEEP_FILE, RANKING_FILE, BEST_MODEL_FILE] if (path / SWEEP_FILE).exists() else [MODEL_FILE]
        for name in names:
            if not (path / name).exists():
                raise ValueError(f"{path} holds no results: it has no {name}. A run that was stopped goes on with "
                                 "the call that began it, or with ardent resume")
        return cls({name: (path / name).read_bytes() for name in names})

    def write(self, folder: Path) -> None:
        for name, contents in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)

    @property
    def model(self) -> Arrays:
        return Arrays(self.files.get(MODEL_FILE) or self.files[BEST_MODEL_FILE])

    @property
    def summarised_file(self) -> str:
        """The one whose summary speaks for the run."""
        return RANKING_FILE if RANKING_FILE in self.files else MODEL_FILE
