/* Gaussian with mean eta and precision tau: l = -tau (y - eta)^2 / 2. */
#pragma once

#include "kernels/loops/glm/strip.h"

static void gaussian_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    vector *eta = entries->eta;
    for (size_t j = 0; j < count; j++) {
        const vector y = entries->y[j], tau = entries->parameter[j];
        vector squares = {0};
        for (size_t i = j; i < all; i += count) {
            const vector residual = y - eta[i], gradient = tau * residual;
            squares += gradient * residual;
            eta[i] = only(is_observed(y), gradient);
        }
        entries->value[j] = entries->grad_log_parameter[j] = squares / -2;
    }
}

static moments gaussian_moments(const glm_likelihood *likelihood, vector eta, vector tau) {
    (void)likelihood;
    return (moments){eta, 1 / tau, tau};
}
