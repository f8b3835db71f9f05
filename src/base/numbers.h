/* Small arithmetic that every level uses. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(items) (sizeof(items) / sizeof((items)[0]))
#define LOG_TWO_PI 1.8378770664093454836

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t round_up(size_t count, size_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

static inline double square(double x) {
    return x * x;
}

static inline bool all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

static inline double log_normal_density(double x, double mean, double var) {
    return -(LOG_TWO_PI + log(var) + square(x - mean) / var) / 2;
}

static inline double log_cauchy_density(double x, double centre, double scale) {
    return -log(M_PI * scale) - 2 * log(hypot(1, (x - centre) / scale));
}

/* For qsort: rising. */
static inline int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}
