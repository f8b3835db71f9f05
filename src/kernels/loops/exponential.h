/* exp and expm1 on vectors, to within a few units in the last place. */
#pragma once

#include "kernels/loops/vector.h"

/* Taylor degrees for expm1, each exact to rounding up to its reach; DEGREE_ANY reduces the range.
 */
enum { DEGREE_ANY = 0, DEGREE_TINY = 5, DEGREE_SMALL = 7, DEGREE_MEDIUM = 9, DEGREE_LARGE = 13 };

/* reach^degree / (degree + 1)! = 2e-16 */
INLINE int degree_for(double largest) {
    return largest < 0.0027  ? DEGREE_TINY
           : largest < 0.026 ? DEGREE_SMALL
           : largest < 0.095 ? DEGREE_MEDIUM
           : largest < 0.43  ? DEGREE_LARGE
                             : DEGREE_ANY;
}

/* A psi under e^-CUTOFF is 0. So Delta passes CUTOFF only in terms that are 0 or negligible. */
#define CUTOFF 100.0

/* x = expm1(x) on a tile: its vectors' chains of multiply-adds overlap. */
INLINE void expm1_series(vector x[DEPTH], const int degree) {
    static const double inverse_factorial[] = {1,
                                               1,
                                               1. / 2,
                                               1. / 6,
                                               1. / 24,
                                               1. / 120,
                                               1. / 720,
                                               1. / 5040,
                                               1. / 40320,
                                               1. / 362880,
                                               1. / 3628800,
                                               1. / 39916800,
                                               1. / 479001600,
                                               1. / 6227020800};
    vector sum[DEPTH];
    UNROLLED for (int r = 0; r < DEPTH; r++) sum[r] = splat(inverse_factorial[degree]);
    UNROLLED for (int k = degree - 1; k > 0; k--) UNROLLED for (int r = 0; r < DEPTH; r++) sum[r] =
        sum[r] * x[r] + inverse_factorial[k];
    UNROLLED for (int r = 0; r < DEPTH; r++) x[r] *= sum[r];
}

/* e^x = power (1 + rest), with power = 2^k; x becomes rest. */
INLINE void split_exponential(vector x[DEPTH], vector power[DEPTH]) {
    const double rounder = 0x1.8p52 + 1023; /* leaves k + 1023 in the low bits */
    UNROLLED for (int r = 0; r < DEPTH; r++) {
        const vector clamped = smaller(splat(CUTOFF + 10), larger(splat(-CUTOFF - 10), x[r]));
        const vector shifted = clamped * 1.4426950408889634 + rounder, k = shifted - rounder;
        x[r] = clamped - k * 0x1.62e42fee00000p-1 - k * 0x1.a39ef35793c76p-33; /* log 2, in two */
        power[r] = (vector)((lane_bits)shifted << 52);
    }
    expm1_series(x, DEGREE_LARGE);
}

INLINE void expm1_tile(vector x[DEPTH], const int degree) {
    if (degree != DEGREE_ANY) {
        expm1_series(x, degree);
        return;
    }
    vector power[DEPTH];
    split_exponential(x, power);
    UNROLLED for (int r = 0; r < DEPTH; r++) x[r] = power[r] * x[r] + (power[r] - 1);
}

static void exponentials(double *values, size_t count) {
    for (size_t first = 0; first < count; first += TILE) {
        vector *x = (vector *)(values + first), power[DEPTH];
        split_exponential(x, power);
        UNROLLED for (int r = 0; r < DEPTH; r++) x[r] = power[r] * x[r] + power[r];
    }
}
