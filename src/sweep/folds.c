#include "sweep/folds.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"

#define HIDDEN_SHARE 0.3

/* Each run of `folds` rows gives one row to each fold, so sorted data are spread evenly. */
static bool is_in_fold(const settings *values, global_row row, size_t fold) {
    const uint64_t turn = random_bits(values->seed, STREAM_FOLDS, row / values->folds, 0);
    return (row + turn % values->folds) % values->folds == fold;
}

static status copy_rows(const problem *job, const table *whole, size_t fold, bool held_out,
                        table *part, failure *error) {
    const size_t D = whole->columns;
    size_t count = 0;
    for (size_t n = 0; n < whole->rows.count; n++)
        count += is_in_fold(job->settings, whole->rows.first + n, fold) == held_out;
    *part = (table){.source = whole->source,
                    .rows = comm_shard_of_counts(job->ranks, count),
                    .columns = D,
                    .column_names = whole->column_names};
    double *next = part->values = pool_doubles(&part->memory, count, D);
    TRY(comm_check_pool(job->ranks, &part->memory, error));
    for (size_t n = 0; n < whole->rows.count; n++)
        if (is_in_fold(job->settings, whole->rows.first + n, fold) == held_out)
            next = mempcpy(next, whole->values + n * D, D * sizeof *next);
    return table_inspect(job->ranks, part, error);
}

status fold_take(const problem *job, size_t fold, bool held_out, dataset *tables, problem *part,
                 failure *error) {
    *part = *job;
    part->data = &tables->data;
    part->inputs = job->inputs ? &tables->inputs : NULL;
    TRY(copy_rows(job, job->data, fold, held_out, &tables->data, error));
    return job->inputs ? copy_rows(job, job->inputs, fold, held_out, &tables->inputs, error)
                       : STATUS_OK;
}

/* Moves that share of the observed cells, and at least one, from `row` to `hidden`. */
static void hide_cells(uint64_t seed, global_row index, size_t D, double *row, double *hidden) {
    double left = 0;
    for (size_t d = 0; d < D; d++)
        left += !isnan(row[d]);
    double wanted = fmax(1, round(HIDDEN_SHARE * left));
    for (size_t d = 0; d < D; d++) {
        hidden[d] = NAN;
        if (!isnan(row[d]) &&
            random_uniform(seed, STREAM_HIDDEN_CELLS, index, d) * left-- < wanted) {
            hidden[d] = row[d];
            row[d] = NAN;
            wanted--;
        }
    }
}

static status score_rows(const model_kind *kind, const problem *held, size_t fold, table *data,
                         const bundle *fitted, bundle *predicted, double *scores, failure *error) {
    const size_t D = data->columns, rows = data->rows.count;
    if (kind->takes_inputs) {
        TRY(kind->predict(held, fitted, predicted, error));
        memcpy(scores, bundle_doubles(predicted, "log_density"), rows * sizeof *scores);
        return STATUS_OK;
    }
    double *hidden = pool_doubles(&data->memory, rows, D);
    TRY(comm_check_pool(held->ranks, &data->memory, error));
    for (size_t n = 0; n < rows; n++)
        hide_cells(held->settings->seed, (data->rows.first + n) * held->settings->folds + fold, D,
                   data->values + n * D, hidden + n * D);
    TRY(table_inspect(held->ranks, data, error));
    TRY(kind->predict(held, fitted, predicted, error));
    const double *mean = bundle_doubles(predicted, "mean"), *var = bundle_doubles(predicted, "var");
    for (size_t i = 0; i < rows * D; i++)
        scores[i / D] += isnan(hidden[i]) ? 0 : log_normal_density(hidden[i], mean[i], var[i]);
    return STATUS_OK;
}

/* A column that has no cell outside the fold cannot be predicted, and is not scored. */
static status blank_unseen_columns(const problem *job, table *held, failure *error) {
    const size_t D = held->columns;
    double *outside = pool_doubles(&held->memory, D, 1);
    TRY(comm_check_pool(job->ranks, &held->memory, error));
    for (size_t i = 0; i < job->data->rows.count * D; i++)
        outside[i % D] += !isnan(job->data->values[i]);
    for (size_t i = 0; i < held->rows.count * D; i++)
        outside[i % D] -= !isnan(held->values[i]);
    comm_sum(job->ranks, outside, D);
    for (size_t i = 0; i < held->rows.count * D; i++)
        held->values[i] = outside[i % D] == 0 ? NAN : held->values[i];
    return STATUS_OK;
}

static status score_into(const model_kind *kind, const problem *job, size_t fold,
                         const bundle *fitted, dataset *tables, bundle *predicted, bundle *out,
                         failure *error) {
    problem held;
    TRY(fold_take(job, fold, true, tables, &held, error));
    held.log = NULL;
    TRY(blank_unseen_columns(job, &tables->data, error));
    const shard rows = tables->data.rows;
    double *scores = pool_doubles(&out->memory, rows.count, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(score_rows(kind, &held, fold, &tables->data, fitted, predicted, scores, error));
    if (!comm_least(job->ranks, all_finite(scores, rows.count)))
        return BREAK_DOWN(error, "a held-out row has no finite density");
    bundle_put_rows(out, "log_density", scores, rows, 0);
    return STATUS_OK;
}

status fold_score(const model_kind *kind, const problem *job, size_t fold, const bundle *fitted,
                  bundle *out, failure *error) {
    dataset tables = {0};
    bundle predicted = {0};
    const status result = score_into(kind, job, fold, fitted, &tables, &predicted, out, error);
    bundle_free(&predicted);
    dataset_free(&tables);
    return result;
}
