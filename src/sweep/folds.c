#include "sweep/folds.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/sparse.h"
#include "models/views.h"
#include "sweep/units.h"

/* Predictions are dense, so a sparse table is scored about so many cells at a time. */
enum { BATCH_CELLS = 1 << 23, LEAST_BATCH_ROWS = 8 };

/* For the same reason it has only so many rows scored, or more if all their cells number no more
 * than so many for each stored one. */
#define LEAST_SCORED_ROWS 5000.0
#define SCORED_FOR_A_STORED_CELL 2.0

/* Scoring holds its rows five times: as they are, hidden, as the model may use them, and their
 * means and variances. */
#define COPIES_FOR_SCORING 5

/* Each run of `folds` units gives one to each fold, so sorted data are spread evenly. */
static bool is_in_fold(const settings *values, uint64_t unit, size_t fold) {
    const uint64_t turn = random_bits(values->seed, STREAM_FOLDS, unit / values->folds, 0);
    return (unit + turn % values->folds) % values->folds == fold;
}

double fold_scored_share(const problem *job) {
    const table *data = problem_data(job);
    if (!table_is_sparse(data))
        return 1;
    const double rows = SCORED_FOR_A_STORED_CELL * (double)sparse_all_entries(job->ranks, data) /
                        (double)data->columns;
    return fmin(1, fmax(LEAST_SCORED_ROWS, rows) / (double)data->rows.total);
}

typedef struct {
    const settings *values;
    size_t fold;
    bool held_out;
    double share; /* of those rows */
    held_units units;
} selection;

static selection select_fold(const problem *job, size_t fold, bool held_out) {
    return (selection){job->settings, fold, held_out, held_out ? fold_scored_share(job) : 1,
                       units_of(job)};
}

/* A run of units is scored whole or not at all, so every fold has as many. */
static bool takes_unit(const selection *wanted, uint64_t unit) {
    const settings *values = wanted->values;
    return is_in_fold(values, unit, wanted->fold) == wanted->held_out &&
           (wanted->share == 1 || unit < values->folds ||
            random_uniform(values->seed, STREAM_SCORED_ROWS, unit / values->folds, 0) <
                wanted->share);
}

static bool is_selected(const selection *wanted, size_t row) {
    return takes_unit(wanted, unit_of(&wanted->units, row));
}

/* The rows before it must be in place. */
static void put_row(held_cells cells, table *part, size_t row) {
    if (!cells.columns) {
        memcpy(part->values + row * cells.count, cells.values, cells.count * sizeof(double));
        return;
    }
    const size_t first = part->stored.starts[row];
    memcpy(part->stored.columns + first, cells.columns, cells.count * sizeof(uint32_t));
    memcpy(part->stored.values + first, cells.values, cells.count * sizeof(double));
    part->stored.starts[row + 1] = first + cells.count;
}

static status copy_rows(const problem *job, const table *whole, const selection *wanted,
                        table *part, failure *error) {
    size_t count = 0, cells = 0;
    for (size_t n = 0; n < whole->rows.count; n++)
        if (is_selected(wanted, n)) {
            count++;
            cells += table_held_cells(whole, n).count;
        }
    *part = (table){.source = whole->source,
                    .rows = comm_shard_of_counts(job->ranks, count),
                    .columns = whole->columns,
                    .column_names = whole->column_names};
    if (table_is_sparse(whole))
        part->stored = sparse_cells_take(&part->memory, count, cells);
    else
        part->values = pool_doubles(&part->memory, cells, 1);
    TRY(comm_check_pool(job->ranks, &part->memory, error));
    for (size_t n = 0, next = 0; n < whole->rows.count; n++)
        if (is_selected(wanted, n))
            put_row(table_held_cells(whole, n), part, next++);
    return table_inspect(job->ranks, part, error);
}

status fold_take(const problem *job, size_t fold, bool held_out, dataset *tables, problem *part,
                 failure *error) {
    const selection wanted = select_fold(job, fold, held_out);
    *part = *job;
    part->tables = tables;
    tables->preparation = (bundle){.first = job->tables->preparation.first}; /* borrowed */
    for (const job_table *one = job->tables->of; one < job->tables->of + job->tables->count;
         one++) {
        TRY(copy_rows(job, &one->rows, &wanted, dataset_add_view(tables, one->role, one->view),
                      error));
        tables->of[tables->count - 1].wild = one->wild;
        tables->of[tables->count - 1].variables = one->variables;
    }
    /* Each held-out block is a sequence of its own. */
    for (size_t n = 0, next = 0;
         held_out && wanted.units.kind == UNIT_BLOCK && n < wanted.units.rows.count; n++)
        if (is_selected(&wanted, n))
            dataset_find(tables, TABLE_SEQUENCE)->values[next++] +=
                (double)unit_of(&wanted.units, n);
    return STATUS_OK;
}

/* A column that has no cell outside the fold cannot be predicted, and is not scored. */
static status blank_unseen_columns(const problem *job, const table *whole, table *held,
                                   failure *error) {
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

static bool has_sparse_view(const problem *job) {
    for (size_t v = 0; v < problem_view_count(job); v++)
        if (table_is_sparse(&problem_view(job, v)->rows))
            return true;
    return false;
}

static size_t all_columns(const problem *job) {
    size_t columns = problem_data(job)->columns;
    for (size_t v = 1; v < problem_view_count(job); v++)
        columns += problem_view(job, v)->rows.columns;
    return columns;
}

static size_t batch_rows(const problem *job) {
    return max_size(LEAST_BATCH_ROWS, BATCH_CELLS / all_columns(job));
}

/* A dense copy of local rows [first, first + count). They keep their numbers among all rows. */
static status take_batch(const comm *ranks, const table *whole, size_t first, size_t count,
                         table *batch, failure *error) {
    *batch = (table){.source = whole->source,
                     .rows = {whole->rows.total, whole->rows.first + first, count},
                     .columns = whole->columns,
                     .column_names = whole->column_names};
    batch->values = pool_doubles(&batch->memory, count, whole->columns);
    TRY(comm_check_pool(ranks, &batch->memory, error));
    for (size_t n = 0; n < count; n++)
        table_load_row(whole, first + n, batch->values + n * whole->columns);
    return table_inspect(ranks, batch, error);
}

/* Every rank takes part in each batch, with no rows once it has run out. */
static status score_in_batches(const model_kind *kind, const problem *held, size_t fold,
                               const bundle *fitted, double *scores, failure *error) {
    const size_t rows = problem_data(held)->rows.count, most = batch_rows(held);
    status result = STATUS_OK;
    for (size_t done = 0; result == STATUS_OK && !comm_least(held->ranks, done == rows);) {
        const size_t count = min_size(most, rows - done);
        dataset tables = {0};
        problem batch = *held;
        batch.tables = &tables;
        for (size_t i = 0; i < held->tables->count && result == STATUS_OK; i++)
            result = take_batch(
                held->ranks, &held->tables->of[i].rows, done, count,
                dataset_add_view(&tables, held->tables->of[i].role, held->tables->of[i].view),
                error);
        if (result == STATUS_OK)
            result = kind->score(kind, &batch, fold, fitted, scores + done, error);
        if (result == STATUS_OK && problem_gives_up(held))
            result = FAIL(error, "the scoring was stopped");
        dataset_free(&tables);
        done += count;
    }
    return result;
}

double fold_scoring_bytes(const problem *job) {
    const table *data = problem_data(job);
    const double held = dataset_bytes(job->tables) / 2; /* a fold has at most half of the rows */
    const double batch =
        8 * (double)all_columns(job) * (double)min_size(batch_rows(job), data->rows.count);
    return has_sparse_view(job) ? held + COPIES_FOR_SCORING * batch : COPIES_FOR_SCORING * held;
}

/* A unit's rows are not independent, so it gives one score: their sum, over the mean rows a unit.
 * One with nothing to score gives none. */
static status put_by_unit(const comm *ranks, const selection *wanted, const double *scores,
                          bundle *out, failure *error) {
    const held_units *units = &wanted->units;
    double *sums = pool_doubles(&out->memory, units->count, 1);
    TRY(comm_check_pool(ranks, &out->memory, error));
    for (size_t n = 0; n < units->rows.count; n++)
        if (is_selected(wanted, n))
            sums[unit_of(units, n)] += *scores++;
    comm_sum(ranks, sums, units->count);
    size_t count = 0;
    for (uint64_t unit = 0; unit < units->count; unit++)
        if (takes_unit(wanted, unit) && sums[unit] != 0)
            sums[count++] = sums[unit] * (double)units->count / (double)units->rows.total;
    bundle_put_vector(out, "log_density", sums, count);
    return STATUS_OK;
}

static status score_into(const model_kind *kind, const problem *job, size_t fold,
                         const bundle *fitted, dataset *tables, bundle *out, failure *error) {
    problem held;
    TRY(fold_take(job, fold, true, tables, &held, error));
    held.log = NULL;
    for (size_t i = 0; i < tables->count; i++)
        if (role_is_view(tables->of[i].role) && !table_is_sparse(&tables->of[i].rows))
            TRY(blank_unseen_columns(job, &job->tables->of[i].rows, &tables->of[i].rows, error));
    const shard rows = problem_data(&held)->rows;
    double *scores = pool_doubles(&out->memory, rows.count, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY((has_sparse_view(job) ? score_in_batches : kind->score)(kind, &held, fold, fitted, scores,
                                                                error));
    if (!comm_least(job->ranks, all_finite(scores, rows.count)))
        return BREAK_DOWN(error, "a held-out row has no finite density");
    const selection wanted = select_fold(job, fold, true);
    if (wanted.units.kind != UNIT_ROW)
        return put_by_unit(job->ranks, &wanted, scores, out, error);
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
