/* Negative binomial with mean mu = exp eta and shape theta, so that var = mu + mu^2 / theta:
 *
 *     l = y log(mu / y) - n log((mu + theta) / n),      n = y + theta
 *
 * The terms cancel where y is far above theta. But l is symmetric: with a = min(y, theta), and
 * r = eta - log y if y <= theta and its negative if not,
 *
 *     l = a r - n log1p(u),      u = a / n expm1(r) > -1/2,      dl/dr = -(n - a) u / (1 + u)
 *
 * For y = 0, r = eta and u = mu / theta. Past EXP_LIMIT, log1p(u) is linear in r. */
#pragma once

#include "kernels/loops/glm/strip.h"

static void negative_binomial_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    vector *eta = entries->eta, log_y[LONGEST_STRIP];
    log_counts(entries, log_y);
    for (size_t j = 0; j < count; j++) { /* eta becomes u */
        const vector y = entries->y[j], theta = entries->parameter[j], a = SMALLER(y, theta);
        const lane_bits is_flipped = is_less(theta, y), sign = is_flipped & (lane_bits)-splat(0);
        const vector scale = positive_count(a) / (y + theta);
        const vector shift = only(is_less(splat(0), y), scale);
        vector sum_held = {0}, sum_excess = {0};
        for (size_t i = j; i < all; i += count) {
            const vector r = (vector)((lane_bits)(eta[i] - log_y[j]) ^ sign);
            const vector held = at_most(EXP_LIMIT, r);
            sum_held += held;
            sum_excess += r - held;
            eta[i] = scaled_exp(scale, held, shift);
        }
        entries->value[j] = a * sum_held - LARGER(y, theta) * sum_excess;
        /* What log((mu + theta) / n) has beyond log1p(u). */
        entries->grad_log_parameter[j] = choose(is_flipped, -sum_held, sum_excess);
    }
    for (size_t j = 0; j < count; j++) {
        const vector y = entries->y[j], theta = entries->parameter[j];
        const vector factor = choose(is_less(theta, y), y, -theta);
        vector sum_log = {0}, sum_gradient = {0};
        for (size_t i = j; i < all; i += count) {
            const vector u = eta[i], gradient = only(is_observed(y), factor * (u / (1 + u)));
            sum_log += log_one_plus(u);
            sum_gradient += gradient;
            eta[i] = gradient;
        }
        entries->value[j] -= (y + theta) * sum_log;
        entries->grad_log_parameter[j] =
            -theta * (sum_log + entries->grad_log_parameter[j]) - sum_gradient;
    }
}

static moments negative_binomial_moments(const glm_likelihood *likelihood, vector eta,
                                         vector theta) {
    (void)likelihood;
    const vector mean = limited_exp(eta), dispersion = 1 + mean / theta;
    return (moments){mean, mean * dispersion, mean / dispersion};
}
