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

/* eta becomes u. `value` gets all but its log1p(u), and `grad_log_parameter` what
 * log((mu + theta) / n) has beyond log1p(u). */
static void negative_binomial_odds(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    vector *eta = entries->eta, log_y[LONGEST_STRIP], scale[LONGEST_STRIP];
    log_counts(entries, log_y);
    for (size_t j = 0; j < count; j++) {
        const vector y = entries->y[j], theta = entries->parameter[j];
        scale[j] = positive_count(SMALLER(y, theta)) / (y + theta);
    }
    for (size_t j = 0; j < count; j++) {
        const vector y = entries->y[j], theta = entries->parameter[j];
        const lane_bits is_flipped = is_less(theta, y), sign = is_flipped & (lane_bits)-splat(0);
        const vector shift = only(is_less(splat(0), y), scale[j]), log_count = log_y[j],
                     factor = scale[j];
        vector sum_r = {0}, sum_held = {0};
        size_t i = j;
        do {
            const vector r = (vector)((lane_bits)(eta[i] - log_count) ^ sign);
            const vector held = at_most(EXP_LIMIT, r);
            sum_r += r;
            sum_held += held;
            eta[i] = scaled_exp(factor, held, shift);
        } while ((i += count) < all);
        const vector excess = sum_r - sum_held;
        entries->value[j] = SMALLER(y, theta) * sum_held - LARGER(y, theta) * excess;
        entries->grad_log_parameter[j] = choose(is_flipped, -sum_held, excess);
    }
}

static void negative_binomial_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    const vector *y = entries->y, *theta = entries->parameter;
    vector *eta = entries->eta, sum_gradient[LONGEST_STRIP];
    log_sum logs[LONGEST_STRIP];
    negative_binomial_odds(entries);
    for (size_t j = 0; j < count; j += DEPTH) {
        vector factor[DEPTH], sum[DEPTH] = {0};
        log_sum product[DEPTH] = {0};
        EACH(r, DEPTH) factor[r] = choose(is_less(theta[j + r], y[j + r]), y[j + r], -theta[j + r]);
        size_t i = j;
        do
            EACH(r, DEPTH) {
                const vector u = eta[i + r];
                add_log1p(&product[r], u);
                eta[i + r] = only(is_observed(y[j + r]), factor[r] * (u / (1 + u)));
                sum[r] += eta[i + r];
            }
        while ((i += count) < all);
        EACH(r, DEPTH) logs[j + r] = product[r], sum_gradient[j + r] = sum[r];
    }
    for (size_t j = 0; j < count; j++) {
        const vector sum_log = log_total(logs[j]);
        entries->value[j] -= (y[j] + theta[j]) * sum_log;
        entries->grad_log_parameter[j] =
            -theta[j] * (sum_log + entries->grad_log_parameter[j]) - sum_gradient[j];
    }
}

static moments negative_binomial_moments(const glm_likelihood *likelihood, vector eta,
                                         vector theta) {
    (void)likelihood;
    const vector mean = limited_exp(eta), dispersion = 1 + mean / theta;
    return (moments){mean, mean * dispersion, mean / dispersion};
}
