/* New rows: their latents, and then every cell (docs/gplvm.md, eq. 11 and 12). */
#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "models/gp/predict/placement.h"
#include "models/gp/predict/predict.h"

static bool is_empty(const double *y, size_t columns) {
    for (size_t d = 0; d < columns; d++)
        if (!isnan(y[d]))
            return false;
    return true;
}

/* var += diag(J P^-1 J'). The variances of q(x) ignore correlations, and would be far too narrow.
 */
static void add_latent_doubt(placement *work, const double *point, const double *y, double *var) {
    const size_t Q = work->fit->dims, D = work->fit->columns;
    const matrix L = placement_curvature(work, point, y, var);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), mat(work->slopes, D, Q));
    for (size_t d = 0; d < D; d++)
        var[d] += vector_dot(work->slopes + d * Q, work->slopes + d * Q, Q);
}

/* A row that the model fits worse than it expects to will be predicted worse too. Its variances
 * grow by its mean squared standard residual, with a few cells' worth of pull towards 1. */
static void widen_by_misfit(const posterior *fit, const double *y, const double *mean,
                            double *var) {
    enum { PRIOR_CELLS = 4 };
    double squares = PRIOR_CELLS, cells = PRIOR_CELLS;
    for (size_t d = 0; d < fit->columns; d++)
        if (!isnan(y[d])) {
            squares += square((y[d] - fit->offset[d]) / fit->scale[d] - mean[d]) / var[d];
            cells++;
        }
    for (size_t d = 0; d < fit->columns && squares > cells; d++)
        var[d] *= squares / cells;
}

/* mean, var: [rows, D]. Also takes the rows' bounds to the data's own units. */
static status fill_cells(placement *work, const table *data, double *mean, double *var,
                         failure *error) {
    posterior *fit = work->fit;
    const size_t D = fit->columns, rows = data->rows.count;
    size_t first_empty = rows;
    posterior_at_points(fit, work->mean, rows, mean, var);
    for (size_t n = 0; n < rows; n++) {
        const double *y = data->values + n * D;
        if (!isfinite(work->value[n]))
            return REFUSE(error, "%s: row %" PRIu64 " is too far from the training data to place",
                          data->source, data->rows.first + n + 1);
        if (!is_empty(y, D)) {
            widen_by_misfit(fit, y, mean + n * D, var + n * D);
            add_latent_doubt(work, work->mean + n * fit->dims, y, var + n * D);
        } else if (first_empty < n) {
            memcpy(mean + n * D, mean + first_empty * D, D * sizeof *mean);
            memcpy(var + n * D, var + first_empty * D, D * sizeof *var);
        } else if (posterior_under_prior(fit, mean + n * D, var + n * D)) {
            first_empty = n;
        } else {
            return FAIL(error, "out of memory for the prediction under the prior");
        }
        for (size_t d = 0; d < D; d++)
            work->value[n] -= isnan(y[d]) ? 0 : log(fit->scale[d]);
    }
    posterior_restore_units(fit, rows, mean, var);
    return STATUS_OK;
}

status predict_by_placing(const problem *job, const recipe *parts, const bundle *stored,
                          bundle *out, failure *error) {
    const shard rows = problem_data(job)->rows;
    const size_t anchor_count = bundle_extent(stored, "posterior/anchors", 0);
    if (anchor_count == 0)
        return REFUSE(error, "/posterior/anchors is empty: new rows have nowhere to start from");
    posterior *fit;
    TRY(posterior_open(job, parts, stored, &out->memory, &fit, error));
    const matrix anchors =
        mat(bundle_doubles(stored, "posterior/anchors"), anchor_count, fit->dims);
    placement work = placement_create(fit, anchors, rows.count, &out->memory);
    double *mean = pool_doubles(&out->memory, rows.count, fit->columns),
           *var = pool_doubles(&out->memory, rows.count, fit->columns);
    TRY(comm_check_memory(job->ranks, out->memory.bytes + problem_data(job)->memory.bytes,
                          "this prediction", error));
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    table usable;
    TRY(predict_usable_data(job, stored, &out->memory, &usable, error));
    status result = FAIL(error, "the prediction was stopped");
    if (placement_run(&work, &usable, job))
        result = fill_cells(&work, &usable, mean, var, error);
    TRY(comm_agree(job->ranks, result, error));
    bundle_put_rows(out, "mean", mean, rows, fit->columns);
    bundle_put_rows(out, "var", var, rows, fit->columns);
    bundle_put_rows(out, "log_density", work.value, rows, 0);
    bundle_put_rows(out, "latent_mean", work.mean, rows, fit->dims);
    bundle_put_rows(out, "latent_var", work.var, rows, fit->dims);
    return STATUS_OK;
}
