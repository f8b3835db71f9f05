/* Predictions at known points: a sparse GP's inputs, or latent points to decode. */
#include "base/numbers.h"
#include "models/gp/predict/outlier_filter.h"
#include "models/gp/predict/predict.h"
#include "models/views.h"

/* Of a row's right cells, scaled. mean, var: [D]. */
static double density_of_row(outlier_filter *entries, size_t n, const double *point,
                             const double *mean, const double *var) {
    const posterior *fit = entries->fit;
    if (outlier_filter_is_needed(entries))
        outlier_filter_classify(entries, &fit->likelihood, n, point);
    const double count = (double)posterior_scale_row(fit, &entries->right, n, entries->y);
    double log_normaliser = contaminated_t_log_normaliser(&fit->likelihood, count), squares = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (!isnan(entries->y[d])) {
            log_normaliser += log_normal_density(0, 0, var[d]);
            squares += square(entries->y[d] - mean[d]) / var[d];
        }
    return log_normaliser - contaminated_t_penalty(&fit->likelihood, count, squares);
}

static void finish_moments(const posterior *fit, size_t rows, double *mean, double *var) {
    matrix_scale(contaminated_t_inverse_weight(&fit->likelihood, 0, 0),
                 mat(var, rows, fit->columns));
    posterior_restore_units(fit, rows, mean, var);
}

static status finish_with_data(const problem *job, posterior *fit, const table *points,
                               const bundle *stored, double *mean, double *var, bundle *out,
                               failure *error) {
    const size_t D = fit->columns, rows = points->rows.count;
    double *log_density = pool_doubles(&out->memory, rows, 1);
    outlier_filter entries;
    TRY(outlier_filter_open(job, stored, fit, 0, &out->memory, &entries, error));
    for (size_t n = 0; n < rows; n++)
        log_density[n] =
            density_of_row(&entries, n, points->values + n * fit->dims, mean + n * D, var + n * D);
    finish_moments(fit, rows, mean, var);
    return outlier_filter_conclude(job, &entries, mean, var, log_density, out, error);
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
        posterior_at_points(
            fit, row_moments_from(rows_of_job(job, rows_at(points->values, fit->dims)), first),
            min_size(ROWS_A_TICK, rows.count - first), mean + first * D, var + first * D);
        problem_tick(job, (double)first / (double)rows.count);
    }
    bundle_put_rows(out, "mean", mean, rows, D);
    bundle_put_rows(out, "var", var, rows, D);
    if (problem_data(job))
        return finish_with_data(job, fit, points, stored, mean, var, out, error);
    finish_moments(fit, rows.count, mean, var);
    return STATUS_OK;
}

status predict_views_at_points(const problem *job, const recipe *parts, const table *points,
                               const bundle *stored, bundle *out, failure *error) {
    for (size_t v = 0; v < bundle_view_count(stored); v++) {
        const char *name = bundle_view_name(stored, v);
        const bundle *fitted;
        bundle own = {0};
        TRY(view_lend(job, parts->about, stored, name, &out->memory, &fitted, error));
        const status result = predict_at_points(job, parts, points, fitted, &own, error);
        view_file(parts->about, &own, name, NULL, out);
        TRY(result);
    }
    return STATUS_OK;
}
