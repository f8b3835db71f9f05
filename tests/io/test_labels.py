"""A label, or a column's name, means the same whichever program wrote it."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from support.program import ardent, load, refusal, save_table
from support.sheets import QUICK, fingerprint, labels_in, names_in, quick_fit, save_h5ad, save_sheet

N = 12
GROUP = np.arange(N) // 4
TREATED = np.arange(N) % 3 == 0


@pytest.fixture
def Y(rng):
    values = rng.normal(size=(N, 3))
    save_table("y", values)
    return values


def density(run, **sources):
    said = ardent("predict", run, out="p.h5", **{"data": "y.h5", **sources})
    assert "has not seen" not in said
    return list(load("p.h5", "log_density"))


def boolean_sources(Y):
    return [save_sheet("python.csv", dict(treated=TREATED)),
            save_sheet("numbers.csv", dict(treated=TREATED.astype(float))),
            save_sheet("r.csv", dict(treated=np.where(TREATED, "TRUE", "FALSE"))),
            save_h5ad("c.h5ad", Y, list("abc"), dict(treated=TREATED)) + ":obs/treated"]


@pytest.mark.parametrize("fitted", [0, 1], ids=["levels", "number"])
def test_a_boolean_covariate_is_the_same_by_every_route(Y, fitted):
    sources = boolean_sources(Y)
    quick_fit(data="y.h5", covariates=sources[fitted])
    first, *others = (density("run", covariates=source) for source in sources)
    assert all(other == first for other in others)


def test_a_boolean_that_is_named_for_numbers_is_0_or_1(Y):
    sources = boolean_sources(Y)
    for run, source in dict(number=sources[1], text=sources[2] + ":treated", frame=sources[3]).items():
        quick_fit(run, data="y.h5", prior_mean=source)
    assert fingerprint("number") == fingerprint("text") == fingerprint("frame")


@pytest.mark.parametrize("column, where, kept", [
    (dict(codes=GROUP, categories=[0.5, 1.0, 2.0]), "1.0", GROUP == 1),
    (dict(codes=GROUP, categories=["0.5", "1.0", "2.0"]), "1", GROUP == 1),
    (dict(codes=GROUP, categories=["1.1", "1.10", "1e-05"]), "1.10,0.00001", GROUP > 0),
    (dict(codes=GROUP, categories=["1", "01", "2"]), "01", GROUP == 1),
    (np.float32([0.1, 0.2, 0.3])[GROUP], "0.1", GROUP == 0),
    (TREATED, "TRUE", TREATED), (TREATED, "0", ~TREATED), (TREATED.astype(int), "true", TREATED)])
def test_a_condition_takes_any_spelling_of_its_value(Y, column, where, kept):
    quick_fit(data=save_h5ad("c.h5ad", Y, list("abc"), dict(dose=column)), where=f"dose={where}")
    assert names_in("run", "rows") == [f"cell{n}" for n in np.flatnonzero(kept)]


def test_a_label_that_r_wrote_as_missing_is_missing(Y):
    quick_fit(data=save_sheet("t.csv", dict(a=Y[:, 0], batch=np.array(["u", "NA", "v"])[GROUP])), where="batch!=")
    assert labels_in("run")["batch"] == ["u"] * 4 + ["v"] * 4


def id_sources(Y, ids):
    """Each with the column's name."""
    np.save("ids.npy", ids.astype(ids.dtype.newbyteorder(">")))
    savemat("ids.mat", dict(ids=ids[:, None]))
    return [(save_sheet("t.csv", dict(a=Y[:, 0], g=ids)) + ":g", "g"), ("ids.npy", "1"), ("ids.mat", "1"),
            (save_h5ad("c.h5ad", Y, list("abc"), dict(g=ids)) + ":obs/g", "g"), (save_table("ids", ids), "1")]


@pytest.mark.parametrize("route", range(5))
def test_whole_numbers_above_2_to_the_53_are_kept_apart(Y, route):
    values = [np.int64([2**53, 2**53 + 1, -2**62 - 1]), np.uint64([2**64 - 3, 2**64 - 2, 2**64 - 1])][route % 2]
    source, name = id_sources(Y, values[GROUP])[route]
    quick_fit(data="y.h5", covariates=source, codes=name, sequence=source, ranks=1 + route % 2)
    assert sorted(names_in("run", "covariates")) == sorted(f"{name}={value}" for value in values)
    assert list(load("run/model.h5", "time/sequence")) == list(GROUP)
    source = id_sources(Y, (values[GROUP] - values.dtype.type(3)))[route][0]
    said = ardent("predict", "run", data="y.h5", covariates=source, sequence=source, out="p.h5")
    assert "12 rows have a level" in said


def test_long_numbers_in_conditions_and_as_numbers(Y):
    ids, ns = 2**60 + GROUP, 2**60 + 10**9 * np.arange(N)
    sheet = save_sheet("t.csv", dict(a=Y[:, 0], g=ids, ns=ns))
    for run, data, time in [("text", sheet, "t.csv:ns"),
                            ("frame", save_h5ad("c.h5ad", Y, list("abc"), dict(g=ids, ns=ns)), "c.h5ad:obs/ns")]:
        quick_fit(run, data=data, where=f"g={2**60 + 1}", time=time)
        assert labels_in(run)["g"] == [str(2**60 + 1)] * 4
    assert "cannot hold" in refusal("fit", data="y.h5", covariates="t.csv:g", out="no", **QUICK)


@pytest.mark.parametrize("slip", ["lot a\u00a0", "\u00a0lot a", "lot\u00a0a", "Lot a\u200b."])
def test_a_label_with_another_kind_of_space_draws_a_warning(Y, slip):
    sheet = save_sheet("t.csv", dict(a=Y[:, 0], batch=[slip] + ["lot a"] * 7 + ["lot \u00e0"] * 4))
    assert "warning: --where: in 1 row," in quick_fit("some", data=sheet, where="batch=lot a")
    quick_fit(data="y.h5", covariates="t.csv:batch")
    assert slip in load("run/model.h5", "summary/warnings")


@pytest.mark.parametrize("options", [{}, dict(top_columns=3)], ids=str)
@pytest.mark.parametrize("fitted, given, origin", [
    (["400.0", "410.0", "420.5"], ["420.5", "400", "410"], [1, 2, 0]),
    (["1", "1.0", "b"], ["1.0", "b", "1"], [2, 0, 1]),
    (["A", "B", "A"], ["A-1", "B", "A"], [2, 1, 0]),
    (["A", "B", "A-1"], ["B", "A", "A"], [1, 0, 2]),
    (["A", "B", "A"], ["A", "B", "C"], [None, 1, None]),
    (["H-1", "H-2", "b"], ["H-3", "H-4", "b"], [None, None, 2])], ids=str)
def test_new_columns_are_found_by_name_and_absent_ones_are_missing(Y, options, fitted, given, origin):
    quick_fit(data=save_h5ad("fitted.h5ad", Y, fitted), **options)
    by_hand = np.column_stack([np.full(N, np.nan) if d is None else Y[:, d] for d in origin])
    said = ardent("predict", "run", data=save_h5ad("new.h5ad", Y, given), out="named.h5")
    assert list(load("named.h5", "log_density")) == density("run", data=save_table("hand", by_hand))
    assert said.count(f"lacks {origin.count(None)} of the model's 3 columns") == (None in origin)


def test_inputs_and_covariates_may_have_further_columns_but_lack_none(Y):
    columns = dict(a=Y[:, 0], b=Y[:, 1], dose=Y[:, 2], batch=np.array(list("uvw"))[GROUP], site=["x", "y"] * 6)
    save_sheet("t.csv", columns)
    ardent("fit", model="sparse-gp", data="y.h5", inputs="t.csv:a,b", covariates="t.csv:batch", inducing=3, max_evals=1,
           out="run")
    assert (density("run", inputs="t.csv:b,dose,a", covariates="t.csv:site,dose,batch")
            == density("run", inputs="t.csv:a,b", covariates="t.csv:batch"))
    assert "'b'" in refusal("predict", "run", inputs="t.csv:a,dose", covariates="t.csv:batch", out="p.h5", ranks=2)
    assert "batch" in refusal("predict", "run", inputs="t.csv:a,b", covariates="t.csv:site", out="p.h5")


def test_the_pieces_of_a_nullable_column_keep_their_gaps(Y):
    save_h5ad("c.h5ad", Y, list("abc"), dict(x=dict(values=np.arange(N), mask=TREATED)))
    quick_fit(data="y.h5", prior_mean="c.h5ad:obs/x/values", ranks=2)
    quick_fit("plain", data="y.h5", prior_mean=save_table("g", np.where(TREATED, np.nan, np.arange(N))))
    assert fingerprint("run") == fingerprint("plain")
    with h5py.File("c.h5ad", "a") as file:
        file["obs/kind/values"], file["obs/kind/mask"] = [b"u"] * N, TREATED
    quick_fit("text", data="c.h5ad")
    assert labels_in("text")["kind"] == list(np.where(TREATED, "", "u"))
