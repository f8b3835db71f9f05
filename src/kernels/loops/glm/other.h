/* Any likelihood, from its plain functions, entry by entry. */
#pragma once

#include "kernels/loops/glm/strip.h"

static void other_strip(strip *entries) {
    const size_t count = entries->count, all = count * entries->points;
    for (size_t j = 0; j < count; j++)
        for (int lane = 0; lane < WIDTH; lane++) {
            const double y = entries->y[j][lane], parameter = entries->parameter[j][lane];
            double value = 0, grad_log_parameter = 0;
            for (size_t i = j; i < all; i += count) {
                const glm_entry at =
                    isnan(y) ? (glm_entry){0}
                             : entries->likelihood->entry(y, entries->eta[i][lane], parameter);
                value += at.value;
                grad_log_parameter += at.grad_log_parameter;
                entries->eta[i][lane] = (real)at.grad_eta;
            }
            entries->value[j][lane] = (real)value;
            entries->grad_log_parameter[j][lane] = (real)grad_log_parameter;
        }
}

static moments other_moments(const glm_likelihood *likelihood, vector eta, vector parameter) {
    moments all = {0};
    for (int lane = 0; lane < WIDTH; lane++) {
        const glm_moments one = likelihood->moments(eta[lane], parameter[lane]);
        all.mean[lane] = (real)one.mean;
        all.variance[lane] = (real)one.variance;
        all.information[lane] = (real)one.information;
    }
    return all;
}
