/* Bernoulli with log odds eta: l = y eta - max(eta, 0) - log1p(e), where e = exp -|eta|. */
#pragma once

#include "kernels/loops/glm/strip.h"

static void bernoulli_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    const lane_bits sign = (lane_bits)-splat(0);
    vector *eta = entries->eta;
    for (size_t j = 0; j < count; j++) { /* eta becomes e, with the sign of eta */
        vector value = {0};
        for (size_t i = j; i < all; i += count) {
            const lane_bits bits = (lane_bits)eta[i];
            const vector e = scaled_exp(splat(1), (vector)(bits | sign), splat(0));
            value += entries->y[j] * eta[i] - at_least(0, eta[i]);
            eta[i] = (vector)((lane_bits)e | (bits & sign));
        }
        entries->value[j] = value;
    }
    for (size_t j = 0; j < count; j += DEPTH) {
        log_sum logs[DEPTH] = {0};
        for (size_t i = j; i < all; i += count)
            EACH(r, DEPTH) {
                const vector y = entries->y[j + r], e = only(~sign, eta[i + r]);
                const vector likelier = only(is_less(splat(0), eta[i + r]), splat(1));
                add_log1p(&logs[r], e);
                eta[i + r] = only(is_observed(y), (y - likelier) + eta[i + r] / (1 + e));
            }
        EACH(r, DEPTH) entries->value[j + r] -= log_total(logs[r]);
    }
}

static moments bernoulli_moments(const glm_likelihood *likelihood, vector eta, vector parameter) {
    (void)likelihood, (void)parameter;
    const vector odds = limited_exp(eta), mean = odds / (1 + odds), variance = mean / (1 + odds);
    return (moments){mean, variance, variance};
}
