"""Names, masks and values mean the same in a frame of any library, in AnnData and in a file."""

import datetime
import pickle

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from ardent import GPLVM, ArdentWarning, SparseGP, load

QUICK = dict(latent_dims=2, inducing=6, max_evals=8)
LIBRARIES = {"polars": pl.from_pandas, "lazy": lambda frame: pl.from_pandas(frame).lazy(),
             "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
             "batch": lambda frame: pa.RecordBatch.from_pandas(frame, preserve_index=False),
             "arrow in pandas": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
             "records": lambda frame: frame.to_records(index=False)}


def assert_same(first, second):
    assert first.objective_ == second.objective_
    assert (np.asarray(first.embedding_) == np.asarray(second.embedding_)).all()


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_of_any_library_has_its_names_gaps_and_labels(samples, library):
    convert = LIBRARIES[library]
    table = samples.reset_index(drop=True).assign(
        g1=lambda t: t.g1.mask(t.hour == 3), batch=lambda t: t.batch.astype("category"),
        hour=lambda t: pd.Timestamp("2026") + pd.to_timedelta(t.hour, unit="h"))
    options = dict(QUICK, covariates="batch", time="hour", sequence="trial")
    expected, model = GPLVM(**options).fit(table), GPLVM(**options).fit(convert(table))
    assert_same(model, expected)
    backwards = convert(table.iloc[:, ::-1])
    pd.testing.assert_frame_equal(model.reconstruct(backwards), expected.reconstruct(table))
    filled = model.impute(backwards)
    assert (np.asarray(filled["g1"], dtype=float) == expected.impute(table).g1).all()
    assert type(filled).__module__.partition(".")[0] == type(backwards).__module__.partition(".")[0]


def test_a_frame_without_an_index_goes_by_position_beside_one_that_has_any(samples, rng):
    X = samples[["hour"]].set_axis(rng.permutation(90))
    expected = SparseGP(inducing=6, max_evals=8).fit(X, samples.g0.to_numpy(), covariates=samples.batch.to_numpy())
    for series in (pl.Series, lambda column: pa.chunked_array([column])):
        y, batch = series(samples.g0.to_list()), series(samples.batch.to_list())
        model = SparseGP(inducing=6, max_evals=8).fit(X, y, covariates=batch)
        assert model.objective_ == expected.objective_ and model.predict(X, covariates=batch).shape == (90,)


@pytest.mark.parametrize("lengths", [(30, 30, 30), (30, 17, 24)], ids=str)
def test_a_list_of_trials_is_their_rows_in_sequences(samples, lengths):
    table = samples.assign(g2=samples.g2.mask(samples.hour == 5))[samples.hour < np.repeat(lengths, 30)]
    genes, side = table.filter(like="g"), np.array(["u", "v", "u"])
    expected = GPLVM(**QUICK).fit(genes, time=table.hour, sequence=table.trial, covariates=np.repeat(side, lengths))
    frames = [trial for _, trial in genes.groupby(table.trial)]
    times = np.arange(30.0) if len(set(lengths)) == 1 else [np.arange(float(length)) for length in lengths]
    masked = [np.ma.array(np.nan_to_num(trial), mask=trial.isna()) for trial in frames]
    reordered = [frames[0], pl.from_pandas(frames[1].iloc[:, ::-1]), frames[2].sort_index(axis=1, ascending=False)]
    filled = expected.impute(genes, time=table.hour, sequence=table.trial, covariates=np.repeat(side, lengths))
    for trials in (masked, [sparse.csr_array(trial.to_numpy()) for trial in frames], reordered):
        model = GPLVM(**QUICK).fit(trials, time=times, covariates=side)
        assert_same(model, expected)
        last = model.impute(trials, time=times, covariates=side)[2]
        last = last[genes.columns] if trials is reordered else last.toarray() if sparse.issparse(last) else last
        assert (np.asarray(last) == filled[-lengths[2]:]).all(axis=None)
    assert list(model.embedding_.loc[2].index) == list(frames[2].index)


def test_a_model_of_trials_places_them_in_either_form_after_it_was_kept(samples):
    trials = list(samples.filter(like="g").to_numpy().reshape(3, 30, 8))
    uneven = [trials[0], trials[1][:9]]
    GPLVM(**QUICK, out="uneven").fit(uneven)
    for model in (load("uneven"), GPLVM(**QUICK).fit(trials)):
        assert model.transform(uneven)[:30] == pytest.approx(model.transform(trials)[:30], abs=1e-3)
    with pytest.raises(ValueError, match=r"shapes \(8, 30\) and \(8, 9\)"):
        GPLVM().fit([trial.T for trial in uneven])
    with pytest.raises(ValueError, match="mixes data frames"):
        GPLVM().fit([samples, trials[0]])


def test_a_list_of_rows_keeps_their_names_and_masks(samples):
    genes = samples.filter(like="g").assign(g2=samples.g2.mask(samples.hour == 5))
    expected = GPLVM(**QUICK).fit(genes)
    assert_same(GPLVM(**QUICK).fit(list(np.ma.array(np.nan_to_num(genes), mask=genes.isna()))), expected)
    assert_same(GPLVM(**QUICK).fit([row[::-1] if n else row for n, (_, row) in enumerate(genes.iterrows())]), expected)


def routes(genes, sheet):
    cells = anndata.AnnData(genes, obs=sheet.copy())
    cells.write_h5ad("cells.h5ad")
    genes.join(sheet).to_csv("cells.csv", float_format="%.17g")
    return ["cells.csv", genes.join(sheet), pl.from_pandas(genes.join(sheet)), cells, "cells.h5ad"]


@pytest.mark.parametrize("column, options", [
    (np.arange(90) % 3 == 0, dict(covariates="x")), (np.arange(90) % 3 == 0, dict(where=dict(x=False))),
    (np.arange(90) % 3 == 0, {}), (pd.Categorical(np.arange(90) % 3 / 2), dict(where="x=1")),
    (pd.Categorical([1.0, 2.0, 2.5] * 30), dict(covariates="x", codes="x")),
    (2**60 + np.arange(90) // 30, dict(sequence="x")), (2**60 + np.arange(90) % 3, dict(covariates="x", codes="x")),
    (2**60 + np.arange(90) % 3, dict(where=dict(x=2**60 + 1))),
], ids=["flag", "where flag", "idle flag", "where dose", "doses", "long trials", "long batches", "where long"])
def test_a_value_means_the_same_by_every_route(samples, column, options):
    tables = routes(samples.filter(like="g"), pd.DataFrame(dict(x=column), samples.index))
    first, *others = (GPLVM(**QUICK, **options).fit(table) for table in tables)
    for model, table in zip(others, tables[1:]):
        assert_same(model, first)
        assert (np.asarray(first.transform(table)) == np.asarray(model.transform(tables[0]))).all()


def test_long_ids_that_are_given_as_values_stay_apart(samples):
    genes, trial = samples.filter(like="g"), np.arange(90) // 30
    assert_same(GPLVM(**QUICK).fit(genes, sequence=2**60 + trial), model := GPLVM(**QUICK).fit(genes, sequence=trial))
    with pytest.raises(ValueError, match="`sequence`"):
        model.transform(genes)


def test_booleans_are_numbers_where_nothing_else_is_and_as_inputs(samples):
    flags = samples.filter(like="g") > 0
    assert_same(GPLVM(**QUICK).fit(flags), GPLVM(**QUICK).fit(flags.astype(float)))
    with pytest.warns(ArdentWarning, match="hold True and False, so they are labels and are not fitted: g0, g1"):
        assert GPLVM(**QUICK).fit(flags.assign(a=samples.g0, b=samples.g1)).n_features_in_ == 2
    dummies = pd.get_dummies(samples[["hour", "batch"]])
    assert SparseGP(inducing=4, max_evals=3).fit(dummies, samples.g0).n_features_in_ == 4


def test_dates_are_chosen_as_a_file_spells_them_and_periods_are_times(samples):
    genes = samples.filter(like="g")
    days = genes.assign(day=pd.Timestamp("2026") + pd.to_timedelta(np.arange(90) % 3, unit="D"))
    assert len(GPLVM(**QUICK, where=dict(day=datetime.date(2026, 1, 2))).fit(days).embedding_) == 30
    monthly = genes.set_axis(pd.period_range("2019-01", periods=90, freq="M"))
    expected = GPLVM(**QUICK, time=monthly.index.to_timestamp()).fit(monthly)
    assert_same(GPLVM(**QUICK, time=monthly.index).fit(monthly), expected)
    assert_same(GPLVM(**QUICK, time="index").fit(monthly.reset_index()), expected)
    assert pickle.loads(pickle.dumps(expected)).embedding_.index.equals(monthly.index)


def test_a_sparse_frame_whose_zeros_are_gaps_draws_a_warning(samples):
    counts = samples.filter(like="g").clip(lower=0)
    frame = counts.mask(counts == 0).astype(pd.SparseDtype(float))
    with pytest.warns(ArdentWarning, match=f"fill value is NaN, so the {(counts == 0).sum().sum()} entries"):
        GPLVM(**QUICK).fit(frame)
    assert_same(GPLVM(**QUICK).fit(frame.fillna(0)), GPLVM(**QUICK).fit(counts))
