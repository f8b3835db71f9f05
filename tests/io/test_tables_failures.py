"""What must not pass for something else: a failing disk, our own exports, and a name that asks for another format."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from support.program import ardent, load, refusal
from support.tables import Table, check, hdf5, probe

Y = np.array([[1.5, np.nan], [3, 4], [5, 6.5]])


def annotated(file):
    file.update({"X": np.nan_to_num(Y, nan=-1), "obs/_index": list("xyz"), "obs/kind": list("ppq"),
                 "var/_index": list("ab")})
    file["X"].attrs["_FillValue"] = -1


MARKET = "%%MatrixMarket matrix array real general\n3 2\n1.5\n3\n5\nNA\n4\n6.5"
SOURCES = {
    "y.csv": (lambda path: Path(path).write_text("a,b\n1.5,\n3,4\n5,6.5\n"), Table(Y, list("ab"))),
    "y.mtx": (lambda path: Path(path).write_text(MARKET), Table(Y)),
    "y.npy": (lambda path: np.save(path, Y), Table(Y)),
    "y.mat": (lambda path: savemat(path, {"Y": Y}), Table(Y)),
    "y.h5ad": (hdf5(annotated), Table(Y, list("ab"), list("xyz"), ["kind"], list("ppq"))),
}


@pytest.mark.plain
@pytest.mark.parametrize("ranks", (1, 2))
@pytest.mark.parametrize("name", SOURCES)
def test_a_read_that_fails_anywhere_is_the_machines_failure_or_harmless(failing_disk, name, ranks):
    write, wanted = SOURCES[name]
    write(name)
    paths = [shutil.copy(name, f"fails_at_{n}_{name}") for n in range(120)]
    results = probe(*paths, ranks=ranks, env=failing_disk, statuses=(1,))
    assert [results[0]["status"], results[-1]["status"]] == [1, 0]
    for path, result in zip(paths, results, strict=True):
        if result["status"] == 0:
            check(result, wanted)
        else:
            assert (result["status"], result["error"]) == (1, f"cannot read {path}: {os.strerror(5)}")


@pytest.fixture
def run(rng):
    names = ["-log10(p)", "=a", "@b", "'+c", " padded ", "7157", "NA", "-1"]
    hdf5({"X": rng.normal(size=(20, len(names))), "obs/_index": [f"-r{n}" for n in range(20)],
          "var/_index": names})("y.h5ad")
    ardent("fit", data="y.h5ad", latent_dims=2, inducing=4, max_evals=3, out="run")
    return "run"


@pytest.mark.plain
def test_a_model_on_a_failing_disk_is_not_called_damaged(failing_disk, run):
    for n in (0, 3):
        shutil.copy("run/model.h5", f"fails_at_{n}.h5")
        assert os.strerror(5) in refusal("export", f"fails_at_{n}.h5", env=failing_disk, status=1)


def test_predict_accepts_the_names_that_export_guarded(run):
    ardent("predict", run, data="y.h5ad", out="p.h5")
    ardent("export", "p.h5")
    assert "\"'-log10(p)\"" in Path("p.mean.csv").read_text()
    hdf5({"Y": load("p.h5", "mean")})("mean.h5")
    for source in ("p.mean.csv", "mean.h5"):
        ardent("predict", run, data=source, out=f"{source}.again.h5")
    np.testing.assert_array_equal(load("p.mean.csv.again.h5", "mean"), load("mean.h5.again.h5", "mean"))


def test_an_out_that_names_another_format_is_refused(run):
    for command, out in [("report", "fig.pdf"), ("report", "a/fig.PNG"), ("export", "x.h5ad"), ("export", "x.csv")]:
        assert f"not a {Path(out).suffix} file" in refusal(command, run, out=out)
        assert not Path(Path(out).parts[0]).exists()
    Path("old.csv").mkdir()
    for command, out, written in [("report", "page", "page"), ("report", "page.v2", "page.v2"),
                                  ("report", "old.csv", "old.csv/report.html"),
                                  ("export", "old.csv", "old.csv/trace.csv"),
                                  ("export", "new.csv/", "new.csv/trace.csv"), ("export", "v1.2", "v1.2/trace.csv")]:
        ardent(command, run, out=out)
        assert Path(written).is_file()
