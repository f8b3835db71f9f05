#include "models/gp/results/sensitivity.h"

#include "base/numbers.h"
#include "models/gp/data/sampling.h"
#include "models/gp/posterior/posterior.h"
#include "models/gp/results/explained.h"

enum { MOST_ROWS = 512 };

/* Half the mean squared change when an input takes another row's value, summed over the columns.
 * For a straight line that is the squared slope times the variance. `means` is [2, D] of scratch.
 */
static double swapped_change(const snapshot *now, matrix sample, size_t q, double *pair,
                             double *means) {
    posterior *fit = now->functions;
    const size_t Q = sample.columns, D = fit->columns;
    double change = 0;
    for (size_t n = 0; n < sample.rows; n++) {
        matrix_copy(mat_strided(sample.at + n * Q, 2, Q, 0), mat(pair, 2, Q));
        pair[Q + q] = sample.at[(n + sample.rows / 2) % sample.rows * Q + q];
        posterior_means(fit, rows_at(pair, Q), mat(means, 2, fit->columns));
        for (size_t d = 0; d < D; d++)
            change += explained_curvature(now, d) * square(means[d] - means[D + d]) /
                      (double)(2 * sample.rows);
    }
    return change;
}

static bool has_two_values(matrix sample, size_t q) {
    double other = NAN;
    for (size_t n = 1; n < sample.rows; n++) {
        const double value = sample.at[n * sample.columns + q];
        if (value != sample.at[q] && value != other && !isnan(other))
            return false;
        other = value != sample.at[q] ? value : other;
    }
    return !isnan(other);
}

/* The fit can be flat at both values of a switch, and still differ between them. */
status sensitivity_put(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const problem *job = gp->job;
    const targets *Y = &gp->views[0].Y;
    const size_t Q = gp->dims, D = Y->data->columns, width = now->functions->by_feature.columns,
                 count = min_size(MOST_ROWS, Y->data->rows.total);
    double *sample = pool_doubles(now->memory, count, Q),
           *plane = pool_doubles(now->memory, 1 + Q, width);
    double *pair = pool_doubles(now->memory, 2, Q);
    double *sensitivity = pool_doubles(&out->memory, Q, 1);
    posterior *fit = now->functions;
    const double unit = explained_unit(now->table, out);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(comm_check_pool(job->ranks, now->memory, error));
    sampling_take_rows(job, gp->space->rows.mean, gp->space->rows.mean_stride, Q, count, sample);
    for (size_t n = 0; n < count; n++) {
        posterior_tangent(fit, fit->by_feature, sample + n * Q, plane);
        for (size_t i = 0; i < D * Q; i++) {
            const double spread = extremes_trimmed_spread(problem_extremes(job, TABLE_INPUTS),
                                                          i % Q, gp->space->unit[i % Q]);
            sensitivity[i % Q] += explained_curvature(now, i / Q) *
                                  square(plane[(1 + i % Q) * width + i / Q] * spread) /
                                  ((double)(count * D) * unit);
        }
    }
    for (size_t q = 0; q < Q; q++)
        if (has_two_values(mat(sample, count, Q), q))
            sensitivity[q] =
                swapped_change(now, mat(sample, count, Q), q, pair, plane) / ((double)D * unit);
    bundle_put_vector(out, "sensitivity", sensitivity, Q);
    return STATUS_OK;
}
