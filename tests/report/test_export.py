"""ardent export: pandas, and ardent itself, read back the bits and the names."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support.cases import manifold, network
from support.program import ARDENT, ardent, load, refusal, same_bits
from support.results import gplvm_arrays, linear_arrays, ranking_arrays, save, save_sweep, texts

PROPERTY = settings(max_examples=12, derandomize=True, deadline=None, database=None,
                    suppress_health_check=list(HealthCheck))


def read(path):
    return pd.read_csv(path, index_col=0, float_precision="round_trip")


def cells(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_a_gplvm_fit_keeps_its_names_and_labels(rng):
    table = pd.DataFrame(manifold(rng, 40, 4, 2), columns=["a", "b, c", 'say "d"', "é"],
                         index=[f"cell {n}" for n in range(40)]).assign(kind=["x", "y"] * 20)
    table.to_csv("y.csv")
    ardent("fit", model="gplvm", data="y.csv", latent_dims=2, inducing=8, max_evals=20, out="run")
    said = ardent("export", "run")
    assert sorted(line.split()[1][:-1] for line in said.splitlines()) == sorted(map(str, Path("run").glob("*.csv")))
    fit, latents = {**load("run/model.h5", "/"), **load("run/model.h5", "params")}, read("run/latents.csv")
    assert list(latents) == ["latent_1", "latent_2", "latent_var_1", "latent_var_2", "kind"]
    assert latents["kind"].equals(table["kind"])
    assert np.array_equal(latents.iloc[:, :4], np.c_[fit["latent_mean"], fit["latent_var"]])
    assert read("run/latent_mean.csv").equals(latents.iloc[:, :2])
    relevance = read("run/relevance.csv")
    assert list(relevance.index) == ["latent_1", "latent_2"] and list(relevance) == ["ard", "information", "active"]
    assert all(np.array_equal(relevance[name], fit[name]) for name in relevance)
    assert read("run/explained.csv")["explained"].to_dict() == dict(zip(table, fit["explained"]))
    assert np.array_equal(read("run/trace.csv")["objective"], load("run/model.h5", "trace/objective"))

    ardent("predict", "run", data="y.csv", out="new.h5", ranks=2)
    ardent("export", "new.h5")
    placed = read("new.latents.csv")
    assert list(placed) == list(latents) and placed["kind"].equals(table["kind"])
    assert np.array_equal(placed.iloc[:, :4], np.c_[load("new.h5", "latent_mean"), load("new.h5", "latent_var")])
    assert list(read("new.mean.csv")) == list(table)[:4]

    ardent("predict", "run", latents="run/latent_mean.csv", out="decoded.h5")
    assert list(load("decoded.h5", "names/rows")) == list(table.index)


def test_a_linear_fit_and_its_predictions(rng):
    units, odours = [f"glomerulus {i}" for i in range(6)], [f"odour {n}" for n in range(90)]
    for name, values in zip("yx", network(rng, 90, 6, 1, 2)):
        pd.DataFrame(values, index=odours, columns=units).to_csv(f"{name}.csv")
    ardent("fit", model="linear", data="y.csv", inputs="x.csv", hidden=2, factors=3, out="run")
    ardent("export", "run", out="tables")
    params, A = load("run/model.h5", "params"), read("tables/A.csv")
    assert list(A.index) == units + ["hidden_1", "hidden_2"] and list(A) == ["factor_1", "factor_2", "factor_3"]
    assert np.array_equal(A, params["A"])
    for name, index in (("row_precision", A.index), ("column_precision", A.columns)):
        assert read(f"tables/{name}.csv")[name].to_dict() == dict(zip(index, params[name]))
    assert np.array_equal(read("tables/hidden_units.csv")["active_hidden"], load("run/model.h5", "active_hidden"))

    ardent("predict", "run", data="y.csv", inputs="x.csv", out="new.h5")
    ardent("export", "new.h5", ranks=2)
    columns = dict(mean=units, var=units, log_density=["log_density"], hidden_inputs=["hidden_1", "hidden_2"])
    for name, header in columns.items():
        table = read(f"new.{name}.csv")
        assert list(table.index) == odours and list(table) == header
        assert np.array_equal(table.squeeze(), load("new.h5", name))


@pytest.mark.parametrize("model, columns", [("linear", 5), ("sparse-gp", 1)])
def test_exported_simulations_give_the_same_fit(model, columns):
    ardent("simulate", model=model, rows=50, columns=columns, out="sim.h5")
    ardent("export", "sim.h5")
    ardent("fit", model=model, data="sim.h5:/Y", inputs="sim.h5:/X", max_evals=5, out="direct")
    ardent("fit", model=model, data="sim.Y.csv", inputs="sim.X.csv", max_evals=5, out="text")
    assert same_bits("direct", "text")


def test_a_sweep_exports_its_best_fit(rng):
    save("run/sweep.h5", "linear", {})
    assert "not been collected" in refusal("export", "run", ranks=2)
    best = linear_arrays(rng)
    save_sweep("run", ranking_arrays(), best)
    ardent("export", "run")
    assert np.array_equal(read("run/A.csv"), best["params/A"])


def test_rows_keep_their_names_across_pieces(rng):
    names = np.array([b"%d" % n for n in range(9000)], dtype="S1000")  # 9 MB, which is three pieces
    save("new.h5", "gplvm", {"log_density": np.arange(9000) / 7, "names/rows": names})
    ardent("export", "new.h5")
    assert read("new.log_density.csv")["log_density"].to_dict() == {n: n / 7 for n in range(9000)}


def test_short_numbers_stay_short():
    save("new.h5", "gplvm", {"mean": [[0.1, 0.3, -2.675, 1e-7, 5e22, 3, np.nan, 0.1 + 0.2]]})
    ardent("export", "new.h5")
    assert cells("new.mean.csv")[1] == ["1", "0.1", "0.3", "-2.675", "1e-07", "5e+22", "3", "", "0.30000000000000004"]


def test_formulas_stay_text_and_signed_numbers_stay_as_they_are():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", ' =HYPERLINK("x","y")', "-cmd|' /C calc'!A0"]
    plain = ["-1", "+2.5", "-", "+", "a=b", "CD4+"]
    names = texts(formulas + plain)
    save("new.h5", "gplvm", {"mean": np.eye(len(names)), "names/rows": names, "names/columns": names})
    ardent("export", "new.h5")
    rows = cells("new.mean.csv")
    assert rows[0][1:] == [row[0] for row in rows[1:]] == ["'" + name for name in formulas] + plain


@PROPERTY
@given(st.lists(st.tuples(st.text(st.characters(blacklist_categories=["Cs"], blacklist_characters="\0")
                                  | st.sampled_from(',"\n\r=-')), st.floats()), min_size=1, max_size=30))
def test_any_name_and_number_round_trips(rows):
    names, values = zip(*rows)
    save("new.h5", "gplvm", {"log_density": np.array(values), "names/rows": texts(names)})
    ardent("export", "new.h5")
    written = cells("new.log_density.csv")[1:]
    assert len(written) == len(rows)
    for (name, value), (its_name, its_value) in zip(rows, written):
        assert its_name in (name, "'" + name) and not its_name.lstrip(" \t\r\n").startswith(("=", "@"))
        assert its_value == "" if np.isnan(value) else float(its_value).hex() == value.hex()


def test_the_data_of_the_fit_are_never_replaced(rng):
    save("run/model.h5", "gplvm", gplvm_arrays(rng) | {"settings/data": str(Path("run/trace.csv").resolve())})
    Path("run/trace.csv").write_text("precious")
    assert "would replace the data" in refusal("export", "run")
    assert [path.read_text() for path in Path("run").glob("*.csv")] == ["precious"]


def test_a_file_with_no_tables_and_an_unusable_folder_are_refused(rng):
    save("eval.h5", "gplvm", {"objective": 1.0})
    assert "no tables" in refusal("export", "eval.h5")
    save("run/model.h5", "gplvm", gplvm_arrays(rng))
    assert "cannot write" in refusal("export", "run", out="eval.h5")


def test_damage_midway_leaves_the_old_table(rng):
    save("new.h5", "gplvm", {})
    with h5py.File("new.h5", "a") as file:
        mean = file.create_dataset("mean", data=rng.normal(size=(50, 2)), chunks=(10, 2), fletcher32=True)
        place = mean.id.get_chunk_info(3).byte_offset
    ardent("export", "new.h5")
    old = Path("new.mean.csv").read_text()
    with open("new.h5", "r+b") as file:
        file.seek(place)
        file.write(b"damage")
    assert "/mean is missing or damaged" in refusal("export", "new.h5")
    assert [path.read_text() for path in Path().glob("new.mean*")] == [old]


@pytest.mark.parametrize("command, target", [("export", "latents.csv"), ("report", "report.html")])
def test_a_full_disk_is_an_error_that_leaves_the_old_file(rng, command, target):
    save("run/model.h5", "gplvm", gplvm_arrays(rng))
    ardent(command, "run")
    old = Path("run", target).read_text()
    save("run/model.h5", "gplvm", gplvm_arrays(rng, N=2000))
    # A limit on the size of files fails writes as a full disk does. MPI is kept from making files of its own.
    limited = dict(program="sh", env={"PMIX_MCA_gds": "hash", "OMPI_MCA_ess_singleton_isolated": "1"})
    error = refusal("-c", 'trap "" XFSZ; ulimit -f 100; exec "$0" "$@"', ARDENT, command, "run", status=1, **limited)
    assert f"cannot write run/{target}: File too large" in error
    assert [path.read_text() for path in Path("run").glob(f"{target}*")] == [old]
