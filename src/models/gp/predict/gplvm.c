/* New rows: their latents, and then every cell (docs/gplvm.md, eq. 11 and 12). */
#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "models/gp/predict/placement.h"
#include "models/gp/predict/predict.h"
#include "models/gp/predict/sifting.h"
#include "models/gp/results/scaled_latents.h"

/* An anchor is some way from the row's own place, so there the whole row may look noisy. */
#define FREEDOM_AT_ANCHOR 4.0
enum { MOST_REJUDGINGS = 2 };

/* var += diag(J P^-1 J'). The variances of q(x) ignore correlations, and would be far too narrow.
 */
static void add_latent_doubt(placement *work, size_t row, const double *y, double *var) {
    const size_t Q = work->fit->dims, D = work->fit->columns;
    const matrix L = placement_curvature(work, row, work->mean + row * Q, y, var);
    const matrix J = mat_strided(work->plane + 1, D, Q, 1 + Q);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), J);
    for (size_t d = 0; d < D; d++)
        var[d] += vector_dot(J.at + d * J.stride, J.at + d * J.stride, Q);
}

/* The law says how noisy such a row is. One that the model fits worse than it expects to will be
 * predicted worse too, whatever the law: its variances grow at least by its mean squared standard
 * residual, with a few cells' worth of pull towards 1. */
static void scale_by_misfit(const posterior *fit, const double *y, const double *mean,
                            double *var) {
    enum { PRIOR_CELLS = 4 };
    double squares = 0, cells = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (!isnan(y[d])) {
            squares += square(y[d] - mean[d]) / var[d];
            cells++;
        }
    const double least = squares > cells ? (PRIOR_CELLS + squares) / (PRIOR_CELLS + cells) : 0;
    matrix_scale(fmax(least, law_widening(&fit->law, cells, squares)), mat(var, 1, fit->columns));
}

/* mean, var: [rows, D] */
static status fill_cells(placement *work, const sifting *cells, double *mean, double *var,
                         failure *error) {
    posterior *fit = work->fit;
    const table *data = &cells->right;
    const size_t D = fit->columns, rows = data->rows.count;
    const bool priors_are_alike = !work->rows.covariates && !work->rows.given;
    size_t first_empty = rows;
    posterior_at_points(fit, work->rows, rows, mean, var);
    for (size_t n = 0; n < rows; n++) {
        if (!isfinite(work->value[n]))
            return REFUSE(error, "%s: row %" PRIu64 " is too far from the training data to place",
                          data->source, data->rows.first + n + 1);
        if (posterior_scale_row(fit, data, n, cells->y) > 0) {
            scale_by_misfit(fit, cells->y, mean + n * D, var + n * D);
            add_latent_doubt(work, n, cells->y, var + n * D);
        } else if (first_empty < n && priors_are_alike) {
            memcpy(mean + n * D, mean + first_empty * D, D * sizeof *mean);
            memcpy(var + n * D, var + first_empty * D, D * sizeof *var);
        } else if (posterior_under_prior(fit, row_moments_from(work->rows, n), mean + n * D,
                                         var + n * D)) {
            first_empty = n;
        } else {
            return FAIL(error, "out of memory for the prediction under the prior");
        }
    }
    posterior_restore_units(fit, rows, mean, var);
    return STATUS_OK;
}

/* A wrong cell would drag its row far away, so the gross ones are found at the nearest anchor. Rows
 * are judged again where they land, and placed again if that changes anything. */
static bool place_sifted(placement *work, sifting *cells, bool *changed, const problem *job) {
    const posterior *fit = work->fit;
    const size_t Q = fit->dims, rows = cells->usable.rows.count;
    noise_law at_anchor = fit->law;
    at_anchor.freedom = FREEDOM_AT_ANCHOR;
    for (size_t n = 0; n < rows; n++) {
        posterior_scale_row(fit, &cells->usable, n, cells->y);
        const size_t anchor = placement_nearest(work, n, cells->y, 1).index[0];
        sifting_judge(cells, &at_anchor, n, work->anchors.points.at + anchor * Q);
        changed[n] = true;
        if (problem_tick(job, 0))
            return false;
    }
    for (int round = 0; placement_run(work, &cells->right, changed, job); round++) {
        if (round == MOST_REJUDGINGS)
            return true;
        for (size_t n = 0; n < rows; n++)
            changed[n] = changed[n] && sifting_judge(cells, &fit->law, n, work->mean + n * Q);
    }
    return false;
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
    placement work = placement_create(job, fit, anchors, &out->memory);
    double *mean = pool_doubles(&out->memory, rows.count, fit->columns),
           *var = pool_doubles(&out->memory, rows.count, fit->columns);
    bool *changed = pool_take(&out->memory, rows.count, sizeof *changed);
    TRY(comm_check_memory(job->ranks, out->memory.bytes + problem_data(job)->memory.bytes,
                          "this prediction", error));
    sifting cells;
    TRY(sifting_open(job, stored, fit, fit->dims, &out->memory, &cells, error));
    placement_prepare(&work);
    status result = FAIL(error, "the prediction was stopped");
    if (sifting_is_needed(&cells) ? place_sifted(&work, &cells, changed, job)
                                  : placement_run(&work, &cells.right, NULL, job))
        result = fill_cells(&work, &cells, mean, var, error);
    TRY(comm_agree(job->ranks, result, error));
    bundle_put_rows(out, "mean", mean, rows, fit->columns);
    bundle_put_rows(out, "var", var, rows, fit->columns);
    bundle_put_rows(out, "latent_mean", work.mean, rows, fit->dims);
    bundle_put_rows(out, "latent_var", work.var, rows, fit->dims);
    TRY(scaled_latents_put(job->ranks, stored, work.mean, rows, out, error));
    return sifting_conclude(job, &cells, mean, var, work.value, out, error);
}
