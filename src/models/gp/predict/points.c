/* Predictions at known points: a sparse GP's inputs, or latent points to decode. */
#include "base/numbers.h"
#include "models/gp/predict/posterior.h"
#include "models/gp/predict/predict.h"

status predict_usable_data(const problem *job, const bundle *stored, pool *memory, table *usable,
                           failure *error) {
    const table *data = problem_data(job);
    const double *observed = bundle_doubles(stored, "posterior/observed");
    size_t unseen = 0, first = 0;
    for (size_t d = data->columns; d-- > 0;)
        if (observed[d] == 0) {
            unseen++;
            first = d;
        }
    *usable = *data;
    if (unseen == 0)
        return STATUS_OK;
    log_warning(job->log,
                "the fit saw no cell of column %s%s: new cells there are ignored, and the "
                "predictions there mean nothing",
                text_name_or_number(&data->column_names, first).text,
                unseen > 1 ? " and of others (see /posterior/observed)" : "");
    usable->values = pool_doubles(memory, data->rows.count, data->columns);
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t n = 0, i = 0; n < data->rows.count; n++)
        for (size_t d = 0; d < data->columns; d++, i++)
            usable->values[i] = observed[d] == 0 ? NAN : data->values[i];
    return STATUS_OK;
}

static status put_log_density(const problem *job, const bundle *stored, bundle *out,
                              failure *error) {
    table usable;
    TRY(predict_usable_data(job, stored, &out->memory, &usable, error));
    const size_t D = usable.columns;
    double *log_density = pool_doubles(&out->memory, usable.rows.count, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    const double *y = usable.values, *mean = bundle_doubles(out, "mean"),
                 *var = bundle_doubles(out, "var");
    for (size_t i = 0; i < usable.rows.count * D; i++)
        if (!isnan(y[i]))
            log_density[i / D] += log_normal_density(y[i], mean[i], var[i]);
    bundle_put_rows(out, "log_density", log_density, usable.rows, 0);
    return STATUS_OK;
}

status predict_at_points(const problem *job, const recipe *parts, const table *points,
                         const bundle *stored, bundle *out, failure *error) {
    enum { ROWS_A_TICK = 16 * POSTERIOR_LANES };
    const shard rows = points->rows;
    const size_t D = bundle_extent(stored, "params/offset", 0);
    double *mean = pool_doubles(&out->memory, rows.count, D),
           *var = pool_doubles(&out->memory, rows.count, D);
    posterior *fit;
    TRY(comm_check_memory(job->ranks, out->memory.bytes + dataset_bytes(job->tables),
                          "this prediction", error));
    TRY(posterior_open(job, parts, stored, &out->memory, &fit, error));
    for (size_t first = 0; first < rows.count; first += ROWS_A_TICK) {
        posterior_at_points(fit, points->values + first * fit->dims,
                            min_size(ROWS_A_TICK, rows.count - first), mean + first * D,
                            var + first * D);
        problem_tick(job, (double)first / (double)rows.count);
    }
    posterior_restore_units(fit, rows.count, mean, var);
    bundle_put_rows(out, "mean", mean, rows, D);
    bundle_put_rows(out, "var", var, rows, D);
    return problem_data(job) ? put_log_density(job, stored, out, error) : STATUS_OK;
}
