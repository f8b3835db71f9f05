#include "models/gp/checks/rare.h"

#include "base/numbers.h"
#include "models/gp/sampling.h"

#define RARE_SHARE (1.0 / 6)
#define FAR_OUT 2.0 /* in the prior's standard deviations */

enum { MOST_ROWS = 1000 };

/* `powers` is [Q, 2] of zeros. */
static void find_rare(const problem *job, const snapshot *now, const int64_t *active,
                      double *powers, bool *is_rare, rare_use *out) {
    const shard rows = problem_data(job)->rows;
    const size_t Q = now->functions->dims;
    for (size_t n = 0; n < rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            const double squared = square(row_moments_from(now->rows, n).mean[q]);
            powers[2 * q] += squared;
            powers[2 * q + 1] += square(squared);
        }
    comm_sum(job->ranks, powers, 2 * Q);
    *out = (rare_use){.rows = INFINITY};
    for (size_t q = 0; q < Q; q++) {
        const double served = square(powers[2 * q]) / powers[2 * q + 1];
        is_rare[q] = active[q] && q >= now->functions->guided.count &&
                     served < RARE_SHARE * (double)rows.total;
        if (is_rare[q] && served < out->rows)
            *out = (rare_use){q, served, 0};
    }
}

/* `points` is [2, Q] of scratch, and `means` [2, D]. NaN unless the row is far out. */
static double share_of_leading_cell(posterior *fit, const double *place, const bool *is_rare,
                                    double *points, double *means) {
    const size_t Q = fit->dims, D = fit->columns;
    bool is_far = false;
    for (size_t q = 0; q < Q; q++) {
        points[q] = place[q];
        points[Q + q] = is_rare[q] ? 0 : place[q];
        is_far |= is_rare[q] && fabs(place[q]) > FAR_OUT;
    }
    if (!is_far)
        return NAN;
    posterior_means(fit, rows_at(points, Q), mat(means, 2, D));
    double leading = 0, all = 0;
    for (size_t d = 0; d < D; d++) {
        const double added = square(means[d] - means[D + d]) / fit->noise_var[d];
        leading = fmax(leading, added);
        all += added;
    }
    return leading / all;
}

status rare_measure(const problem *job, const snapshot *now, const int64_t *active, rare_use *out,
                    failure *error) {
    const shard rows = problem_data(job)->rows;
    const size_t Q = now->functions->dims, count = min_size(MOST_ROWS, rows.total);
    double *scratch = pool_doubles(now->memory, 2, Q),
           *means = pool_doubles(now->memory, 2, now->functions->columns);
    bool *is_rare = pool_take(now->memory, Q, sizeof *is_rare);
    TRY(comm_check_pool(job->ranks, now->memory, error));
    find_rare(job, now, active, scratch, is_rare, out);
    enum { SHARES, FAR_ROWS, SUMS };
    double sums[SUMS] = {0};
    for (size_t i = 0; i < count; i++) {
        const global_row row = sampling_row(job, i, count);
        if (!shard_holds(rows, row))
            continue;
        const double share = share_of_leading_cell(
            now->functions, row_moments_from(now->rows, row - rows.first).mean, is_rare, scratch,
            means);
        sums[SHARES] += isnan(share) ? 0 : share;
        sums[FAR_ROWS] += !isnan(share);
    }
    comm_sum(job->ranks, sums, SUMS);
    out->in_one_cell = sums[SHARES] / fmax(1, sums[FAR_ROWS]);
    return STATUS_OK;
}
