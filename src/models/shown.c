#include "models/shown.h"

#include <float.h>

#include "base/numbers.h"

shard shown_shard(shard rows) {
    shard shown = {.total = min_size(MOST_SHOWN_ROWS, rows.total)};
    for (size_t i = 0; i < shown.total; i++) {
        const global_row row = shown_row(i, shown.total, rows.total);
        shown.first += row < rows.first;
        shown.count += shard_holds(rows, row);
    }
    return shown;
}

double shown_bytes(const table *data) {
    const double bytes =
        (double)(min_size(MOST_SHOWN_ROWS, data->rows.total) * data->columns * sizeof(float));
    return bytes <= MOST_SHOWN_BYTES ? bytes : 0;
}

static float in_single_precision(double entry) {
    return (float)(fabs(entry) > FLT_MAX ? copysign(INFINITY, entry) : entry);
}

status shown_put_entries(const problem *job, bundle *out, failure *error) {
    const table *data = problem_data(job);
    if (shown_bytes(data) == 0)
        return STATUS_OK;
    const shard shown = shown_shard(data->rows);
    const size_t D = data->columns;
    float *entries = pool_take(&out->memory, shown.count * D, sizeof *entries);
    double *row = pool_doubles(&out->memory, D, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    for (size_t i = 0; i < shown.count; i++) {
        table_load_row(data, shown_local_row(data->rows, shown, i), row);
        for (size_t d = 0; d < D; d++)
            entries[i * D + d] = in_single_precision(row[d]);
    }
    bundle_put(out, "shown/data",
               (array){.type = ELEMENT_FLOAT,
                       .dims = 2,
                       .shape = {0, D},
                       .sharded = true,
                       .rows = shown,
                       .data = entries});
    return STATUS_OK;
}

status shown_put_rows(const problem *job, bundle *out, failure *error) {
    const table *data = problem_data(job);
    const shard shown = shown_shard(data->rows);
    int64_t *rows = pool_take(&out->memory, shown.total, sizeof *rows);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    for (size_t i = 0; i < shown.total; i++)
        rows[i] = (int64_t)shown_row(i, shown.total, data->rows.total);
    bundle_put_integers(out, "shown/rows", rows, shown.total);
    return STATUS_OK;
}
