#include "models/gp/predict/cubature.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/decompose.h"

/* The z with P(|Z| < z) = p. Newton's method rises to it from 0, as erf is concave there. */
static double half_normal_quantile(double p) {
    enum { STEPS = 20 };
    double z = 0;
    for (int step = 0; step < STEPS; step++)
        z += (p - erf(z * M_SQRT1_2)) / (2 * exp(log_normal_density(z, 0, 1)));
    return z;
}

/* One dimension of the pairs' first points: the strata's middles, shuffled and signed. */
static void deal_strata(size_t q, size_t pairs, double *z) {
    for (size_t i = 0; i < pairs; i++) {
        const uint64_t bits = random_bits(0, STREAM_CUBATURE, q, i);
        const size_t at = (bits >> 1) % (i + 1);
        z[i] = z[at];
        z[at] = (bits & 1 ? 1 : -1) * half_normal_quantile(((double)i + 0.5) / (double)pairs);
    }
}

matrix cubature_create(size_t dims, size_t least_points, pool *memory) {
    const size_t pairs = max_size(least_points / 2, dims + 1);
    const matrix rule = mat(pool_doubles(memory, 2 * pairs, dims), 2 * pairs, dims),
                 by_dim = mat(pool_doubles(memory, dims, pairs), dims, pairs);
    if (memory->failed)
        return rule;
    for (size_t q = 0; q < dims; q++)
        deal_strata(q, pairs, by_dim.at + q * pairs);
    memory->failed = !matrix_orthonormalize_rows(by_dim); /* only for want of memory */
    matrix_scale(sqrt((double)pairs), by_dim);
    matrix_transpose(by_dim, matrix_rows(rule, 0, pairs));
    matrix_copy_scaled(-1, matrix_rows(rule, 0, pairs), matrix_rows(rule, pairs, pairs));
    return rule;
}
