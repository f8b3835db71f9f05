/* What a likelihood's file defines: a function on a strip of entries, and one for the moments.
 *
 * The first makes several short loops over the strip rather than one long one, as the CPU overlaps
 * only short chains of operations. */
#pragma once

#include "kernels/loops/glm/elementary.h"

enum { LONGEST_STRIP = TILE_PANELS * DEPTH };

typedef struct {
    const glm_likelihood *likelihood;
    size_t count, points; /* the first is a multiple of DEPTH */
    const vector *y;      /* [count] */
    vector *eta; /* [points, count]; becomes the gradient in eta, which is 0 if y is missing */
    vector parameter[LONGEST_STRIP];
    /* Sums over the points, which may be anything if y is missing. The second starts as zeros. */
    vector value[LONGEST_STRIP], grad_log_parameter[LONGEST_STRIP];
} strip;

typedef struct {
    vector mean, variance, information;
} moments;

INLINE lane_bits is_observed(vector y) {
    return (lane_bits)(y <= (real)INFINITY);
}

/* y, or 1 for a count of 0. */
INLINE vector positive_count(vector y) {
    return choose(is_less(splat(0), y), y, splat(1));
}

static void log_counts(const strip *entries, vector *logs) {
    for (size_t j = 0; j < entries->count; j++) {
        log_sum log_y = {0};
        add_log1p(&log_y, positive_count(entries->y[j]) - 1);
        logs[j] = log_total(log_y);
    }
}
