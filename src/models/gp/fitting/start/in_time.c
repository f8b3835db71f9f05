#include "models/gp/fitting/start/in_time.h"

#include "base/numbers.h"
#include "models/gp/latents/time/smoother.h"

/* In usual steps. A timescale that starts far out is slow to come back. */
#define SHORTEST 1.0
#define LONGEST 50.0

/* padded: [1 + rows + 1], NaN for a row with nothing observed. `error_var` is the variance of a
 * score's own noise, which is no part of the process. */
static double find_timescale(const links *chain, double *padded, double error_var) {
    enum { PRODUCTS, SQUARES, GAPS, PAIRS, SUMS };
    double sums[SUMS] = {0};
    links_trade_ends(chain, padded, 1);
    for (size_t n = 0; n < chain->rows; n++)
        if (links_are_near(chain, n) && !isnan(padded[n] * padded[n + 1])) {
            sums[PRODUCTS] += padded[n] * padded[n + 1];
            sums[SQUARES] += (square(padded[n]) + square(padded[n + 1])) / 2;
            sums[GAPS] += chain->gap[n] / chain->step;
            sums[PAIRS]++;
        }
    comm_sum(chain->ranks, sums, SUMS);
    const double a = sums[PRODUCTS] / (sums[SQUARES] * (1 - error_var)),
                 steps = a >= 1 ? LONGEST : -sums[GAPS] / sums[PAIRS] / log(a);

    return chain->step * fmin(LONGEST, fmax(SHORTEST, steps)); /* the shortest for a NaN */
}

/* A score is sqrt(1 - error_var) x + noise of variance `error_var`. */
static void smooth_dimension(const assembly *gp, const linear_limit *pca, size_t q, smoother *one,
                             double *padded, double *log_var, double *x) {
    const layout *vector = &gp->vector;
    const size_t rows = vector->rows.count, stride = vector->per_row;
    double *mean = x + layout_offset(vector, "latent_mean") + q;
    const double ard = ard_of(pca, q),
                 error_var =
                     pca->noise_var / (fmax(pca->eigenvalues[q], pca->noise_var) + pca->noise_var);
    for (size_t n = 0; n < rows; n++) {
        const bool is_seen = !assembly_lacks_row(gp, n);
        padded[n + 1] = is_seen ? mean[n * stride] / sqrt(ard) : NAN;
        one->evidence[2 * n] = is_seen ? (1 - error_var) / error_var : 0;
        one->evidence[2 * n + 1] = is_seen ? sqrt(1 - error_var) / error_var * padded[n + 1] : 0;
    }
    const double timescale = find_timescale(one->chain, padded, error_var), step = one->chain->step;
    one->timescale = &timescale;
    smoother_run(one);
    for (size_t n = 0; n < rows; n++) {
        double precision, moments[2];
        smoother_posterior(one, n, &precision, moments);
        mean[n * stride] = sqrt(ard) * moments[1];
        log_var[n * gp->dims + q] = log(ard / precision);
    }
    x[layout_offset(vector, "timescale") + q] = log(timescale / step);
    x[layout_offset(vector, "innovation") + q] =
        log(ard * decay_over(step, timescale).innovation_var);
}

status time_start(const assembly *gp, const linear_limit *pca, pool *memory, double *log_var,
                  double *x, failure *error) {
    links chain;
    TRY(links_open(gp->job, memory, &chain, error));
    smoother one = smoother_create(&chain, 1, NULL, memory);
    double *padded = pool_doubles(memory, chain.rows + 2, 1);
    TRY(comm_check_pool(gp->job->ranks, memory, error));
    for (size_t q = gp->guided.count; q < gp->dims; q++)
        smooth_dimension(gp, pca, q, &one, padded, log_var, x);
    return STATUS_OK;
}

double time_start_bytes(const assembly *gp) {
    return problem_table(gp->job, TABLE_TIME)
               ? 8 * (double)gp->vector.rows.count * (double)(gp->dims + 8)
               : 0;
}
