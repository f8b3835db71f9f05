/* KL(N(mean, var) | N(centre, prior_var)) in one dimension, and its gradient. */
#pragma once

/* Of `count` rows together. `moment` is the sum of ((mean - centre)^2 + var) / prior_var, and
 * `log_ratio` that of log(prior_var / var). */
static inline double gaussian_kl(double count, double moment, double log_ratio) {
    return (moment - count + log_ratio) / 2;
}

typedef struct {
    double grad_mean, grad_log_var;
    double best_precision; /* the prior_var / var at which grad_log_var would be 0 */
} gaussian_gradient;

/* Of F - KL, given the gradient of F in the mean and in S = var / prior_var. */
static inline gaussian_gradient gaussian_less_kl(double grad_mean, double grad_S,
                                                 double from_centre, double S, double prior_var) {
    const double best_precision = 1 - 2 * grad_S;
    return (gaussian_gradient){grad_mean - from_centre / prior_var, (1 - best_precision * S) / 2,
                               best_precision};
}
