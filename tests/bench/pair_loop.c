/* The pair loop of each kernel set beside this core's dgemm. Prints one line a case:
 * set, Q, variance t, nanoseconds a pair for both passes, dgemm's nanoseconds a multiply-add. */
#include <stdio.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "linalg/matrix.h"
#include "linalg/threads.h"

enum { LANES = 192, POINTS = 100, REPEATS = 40 };

static double *normals(pool *memory, size_t count, double mean, double spread) {
    double *values = pool_doubles(memory, count, 1);
    for (size_t i = 0; values && i < count; i++)
        values[i] = mean + spread * random_normal(count, STREAM_START, i, 0);
    return values;
}

static double dgemm_seconds(pool *memory) {
    enum { SIDE = 768 };
    const size_t entries = (size_t)SIDE * SIDE;
    const matrix A = mat(normals(memory, entries, 0, 1), SIDE, SIDE);
    const matrix C = mat(normals(memory, entries, 0, 1), SIDE, SIDE);
    double best = INFINITY;
    for (int repeat = 0; repeat < 10; repeat++) {
        const double began = machine_seconds();
        matrix_multiply(1, A, A, 0, C);
        best = fmin(best, machine_seconds() - began);
    }
    return best / (double)(entries * SIDE);
}

static double pair_seconds(const kernel_set *kernels, size_t Q, double t, pool *memory) {
    const double spread = sqrt(0.3 / (double)Q); /* as at the start of a fit */
    const psi_block block = {.lanes = LANES,
                             .rows = LANES,
                             .dims = Q,
                             .points = POINTS,
                             .inducing = normals(memory, POINTS * Q, 0, spread),
                             .mean = normals(memory, Q * LANES, 0, spread),
                             .t = normals(memory, Q * LANES, t, 0),
                             .psi = pool_doubles(memory, POINTS, LANES),
                             .scratch = pool_doubles(memory, psi_scratch_length(Q, POINTS), 1)};
    const psi_gradient grad = {.grad_psi = normals(memory, (size_t)POINTS * LANES, 0, 1),
                               .grad_pairs = normals(memory, pair_count(POINTS), 0, 1),
                               .mean = pool_doubles(memory, Q, LANES),
                               .t = pool_doubles(memory, Q, LANES),
                               .inducing = pool_doubles(memory, POINTS, Q)};
    double *sums = pool_doubles(memory, pair_count(POINTS), 1), best = INFINITY;
    kernels->expect(&block);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double began = machine_seconds();
        kernels->add_pair_sums(&block, sums);
        kernels->backward(&block, &grad);
        best = fmin(best, machine_seconds() - began);
    }
    return best / (double)(LANES * pair_count(POINTS));
}

int main(void) {
    static const size_t dims[] = {2, 5, 10, 30};
    static const double variances[] = {0.002, 0.5}; /* a short series, and the general expm1 */
    pool memory = {0};
    linalg_limit_threads();
    const double multiply_add = dgemm_seconds(&memory);
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t i = 0; i < COUNT_OF(dims); i++)
            for (size_t j = 0; j < COUNT_OF(variances); j++)
                printf("%s %zu %g %.4f %.5f\n", kernels_available(set)->name, dims[i], variances[j],
                       1e9 * pair_seconds(kernels_available(set), dims[i], variances[j], &memory),
                       1e9 * multiply_add);
    pool_free(&memory);
    return 0;
}
