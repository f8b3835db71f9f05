/* Single-precision data in double-precision sums. */
#pragma once

#include "kernels/loops/vector.h"

INLINE vector widen(const float *values) {
    vector wide;
    UNROLLED for (int i = 0; i < WIDTH; i++) wide[i] = values[i];
    return wide;
}

static double dot_floats(const float *a, const double *b, size_t count) {
    vector sums[DEPTH] = {0};
    size_t i = 0;
    for (; i + TILE <= count; i += TILE)
        UNROLLED for (size_t r = 0; r < DEPTH; r++) sums[r] +=
            widen(a + i + r * WIDTH) * ((const vector *)(b + i))[r];
    double sum = 0;
    UNROLLED for (int r = 0; r < DEPTH; r++) sum += lane_sum(sums[r]);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_floats(double weight, const float *a, size_t count, double *sum) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH)
        *(vector *)(sum + i) += weight * widen(a + i);
    for (; i < count; i++)
        sum[i] += weight * a[i];
}
