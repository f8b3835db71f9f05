#include "sweep/folds.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"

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
    part->tables = tables;
    tables->preparation = (bundle){.first = job->tables->preparation.first}; /* borrowed */
    for (const job_table *one = job->tables->of; one < job->tables->of + job->tables->count;
         one++) {
        TRY(copy_rows(job, &one->rows, fold, held_out, dataset_add(tables, one->role), error));
        tables->of[tables->count - 1].wild = one->wild;
        tables->of[tables->count - 1].variables = one->variables;
    }
    return STATUS_OK;
}

/* A column that has no cell outside the fold cannot be predicted, and is not scored. */
static status blank_unseen_columns(const problem *job, table *held, failure *error) {
    const table *whole = problem_data(job);
    const size_t D = held->columns;
    double *outside = pool_doubles(&held->memory, D, 1);
    TRY(comm_check_pool(job->ranks, &held->memory, error));
    for (size_t i = 0; i < whole->rows.count * D; i++)
        outside[i % D] += !isnan(whole->values[i]);
    for (size_t i = 0; i < held->rows.count * D; i++)
        outside[i % D] -= !isnan(held->values[i]);
    comm_sum(job->ranks, outside, D);
    for (size_t i = 0; i < held->rows.count * D; i++)
        held->values[i] = outside[i % D] == 0 ? NAN : held->values[i];
    return STATUS_OK;
}

static status score_into(const model_kind *kind, const problem *job, size_t fold,
                         const bundle *fitted, dataset *tables, bundle *out, failure *error) {
    problem held;
    TRY(fold_take(job, fold, true, tables, &held, error));
    held.log = NULL;
    table *data = &tables->of[0].rows;
    TRY(blank_unseen_columns(job, data, error));
    const shard rows = data->rows;
    double *scores = pool_doubles(&out->memory, rows.count, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(kind->score(kind, &held, fold, fitted, scores, error));
    if (!comm_least(job->ranks, all_finite(scores, rows.count)))
        return BREAK_DOWN(error, "a held-out row has no finite density");
    bundle_put_rows(out, "log_density", scores, rows, 0);
    return STATUS_OK;
}

status fold_score(const model_kind *kind, const problem *job, size_t fold, const bundle *fitted,
                  bundle *out, failure *error) {
    dataset tables = {0};
    const status result = score_into(kind, job, fold, fitted, &tables, out, error);
    dataset_free(&tables);
    return result;
}
