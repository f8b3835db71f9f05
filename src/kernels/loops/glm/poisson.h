/* Poisson with mean mu = exp eta. With r = eta - log y, l = y r - y expm1(r); for y = 0, l = -mu.
 */
#pragma once

#include "kernels/loops/glm/strip.h"

enum { POISSON_LINEAR_FROM = 30 }; /* in r */

static void poisson_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    vector *eta = entries->eta, log_y[LONGEST_STRIP];
    log_counts(entries, log_y);
    for (size_t j = 0; j < count; j++) {
        const vector y = entries->y[j], scale = positive_count(y);
        vector value = {0};
        for (size_t i = j; i < all; i += count) {
            const vector r = eta[i] - log_y[j], held = at_most(POISSON_LINEAR_FROM, r);
            const vector gradient = scaled_exp(-scale, held, -y); /* y - mu */
            value += y * held + gradient * (1 + (r - held));
            eta[i] = only(is_observed(y), gradient);
        }
        entries->value[j] = value;
    }
}

static moments poisson_moments(const glm_likelihood *likelihood, vector eta, vector parameter) {
    (void)likelihood, (void)parameter;
    const vector mean = limited_exp(eta);
    return (moments){mean, mean, mean};
}
