/* exp and log1p on vectors of either precision, with no special cases. */
#pragma once

#include "kernels/loops/glm/real.h"

/* e^x is taken for |x| up to this, and so is a normal number in single precision. */
enum { EXP_LIMIT = 60 };

#define UNIT ((real_bits)1 << MANTISSA) /* the exponent's lowest bit */

/* scale e^x - shift, for x <= EXP_LIMIT. With shift = scale it is as exact as expm1. */
INLINE vector scaled_exp(vector scale, vector x, vector shift) {
    const real rounder = (real)(1.5 * UNIT + BIAS); /* leaves k + BIAS in the low bits */
    x = at_least(-EXP_LIMIT, x);
    const vector shifted = x * (real)M_LOG2E + rounder;
    const vector rest = x - (shifted - rounder) * (real)M_LN2; /* x = k log 2 + rest */
    const vector power = scale * (vector)((lane_bits)shifted << MANTISSA);
    double factorial = 1;
    UNROLLED for (int n = 2; n <= EXP_TERMS; n++) factorial *= n;
    vector series = splat((real)(1 / factorial));
    UNROLLED for (int n = EXP_TERMS; n > 1; n--) {
        factorial /= n;
        series = series * rest + (real)(1 / factorial);
    }
    return (power * rest) * series + (power - shift);
}

INLINE vector limited_exp(vector x) {
    return scaled_exp(splat(1), at_most(EXP_LIMIT, x), splat(0));
}

/* A sum of logarithms, held as a product so that it takes one logarithm in all:
 * 2^k (1 + f), with 1 + f within a factor sqrt 2 of 1. Starts as {0}. */
typedef struct {
    lane_bits k;
    vector f;
} log_sum;

/* Adds log(1 + x), for x not near -1. f is taken from x itself, so a small x loses nothing. */
INLINE void add_log1p(log_sum *sum, vector x) {
    const vector f = sum->f * (1 + x) + x;
    const lane_bits exponent = (lane_bits)(f * (real)M_SQRT2 + (real)M_SQRT2) >> MANTISSA;
    const vector inverse = (vector)((2 * BIAS - exponent) << MANTISSA);
    sum->k += exponent - BIAS;
    sum->f = f * inverse + (inverse - 1);
}

/* log(1 + f) = 2 atanh(f / (2 + f)) */
INLINE vector log_total(log_sum sum) {
    const vector rounder = splat((real)(1.5 * UNIT));
    const vector k = (vector)(sum.k + (lane_bits)rounder) - rounder;
    const vector s = sum.f / (2 + sum.f), z = s * s;
    vector series = splat((real)(2.0 / (2 * LOG_TERMS - 1)));
    UNROLLED for (int n = LOG_TERMS - 1; n > 0; n--) series =
        series * z + (real)(2.0 / (2 * n - 1));
    return s * series + k * (real)M_LN2;
}
