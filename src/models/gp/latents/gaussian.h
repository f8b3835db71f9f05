/* KL(N(mean, var) | N(centre, prior_var)) in one dimension, and its slopes. */
#pragma once

/* Of `count` rows together. `moment` is the sum of ((mean - centre)^2 + var) / prior_var, and
 * `log_ratio` that of log(prior_var / var). */
static inline double gaussian_kl(double count, double moment, double log_ratio) {
    return (moment - count + log_ratio) / 2;
}

typedef struct {
    double of_mean, of_log_var;
    double best_precision; /* the prior_var / var at which of_log_var would be 0 */
} gaussian_slopes;

/* Of F - KL, given the slopes of F in the mean and in S = var / prior_var. */
static inline gaussian_slopes gaussian_less_kl(double of_mean, double of_S, double from_centre,
                                               double S, double prior_var) {
    const double best_precision = 1 - 2 * of_S;
    return (gaussian_slopes){of_mean - from_centre / prior_var, (1 - best_precision * S) / 2,
                             best_precision};
}
