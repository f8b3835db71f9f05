/* The hot loops, on plain arrays, in one set an instruction set. Everything here is local.
 *
 * The psi loops use the unit kernel k(x, z) = exp(-|x - z|^2 / 2) and q(x_n) = N(mean_n, diag t_n).
 * Rows lie in the vector lanes, so per-row arrays are transposed: the row index comes last.
 * A pair (m, m') has m' <= m and the index m (m + 1) / 2 + m'. See docs/methods/gplvm.md. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    size_t lanes;           /* a multiple of the set's tile, and the stride of per-row arrays */
    size_t rows;            /* in use; the other lanes hold finite numbers and get psi = 0 */
    size_t dims, points;    /* Q, M */
    const double *inducing; /* [M, Q] */
    const double *mean, *t; /* [Q, lanes] */
    double *psi;            /* [M, lanes] */
    double *scratch;        /* psi_scratch_length() doubles; need not be kept or cleared */
} psi_block;

/* The gradient of a function F of psi and of the pair terms. */
typedef struct {
    const double *grad_psi;   /* [M, lanes] */
    const double *grad_pairs; /* [pairs], or with `per_row` [pairs, lanes]; null for none */
    bool per_row;
    double *mean,
        *t; /* [Q, lanes], overwritten. A null `t` is a promise that the rows have no variance */
    double *inducing; /* [M, Q], added to */
    double *pair_sum; /* [lanes], overwritten with sum_pairs grad_pairs * term; may be null */
} psi_gradient;

enum { CACHE_LINE = 8 }; /* doubles in a cache line */

/* Rows of a sparse matrix X. Its entry i is values[i] - shifts[columns[i]]. */
typedef struct {
    size_t rows, column_count;
    size_t width;            /* of the dense arrays: a multiple of CACHE_LINE */
    const size_t *starts;    /* [rows + 1]: each row's first entry */
    const uint32_t *columns; /* rising within a row */
    const double *values, *shifts;
    size_t *cursors; /* [rows] of scratch */
} sparse_block;

typedef enum { SHAPE_FULL, SHAPE_LOWER, SHAPE_UPPER } product_shape;

/* C [rows, columns] = factor A B, or with `adds` C gains that. A_ik is at i row_step + k step, for
 * k < terms. The columns are rounded up to whole vectors. */
typedef struct {
    size_t rows, terms, columns;
    double factor;
    const double *A;
    size_t row_step, step;
    const double *B;
    size_t B_stride;
    double *C;
    size_t C_stride;
    bool adds;
    product_shape shape; /* of A. A triangle holds its zeros, and then C may be B */
} small_product;

/* C [rows, columns] += factor A B', whose rows are `length` long. */
typedef struct {
    size_t rows, columns, length;
    double factor;
    const double *A;
    size_t A_stride;
    const double *B;
    size_t B_stride;
    double *C;
    size_t C_stride;
    product_shape shape; /* the part of C that is wanted: full or lower */
} small_dots;

typedef struct {
    const char *name;
    size_t tile;
    const struct glm_kernels *glm; /* kernels/glm.h */

    /* psi_mn = E_q k(x_n, z_m)                                (docs/methods/gplvm.md, eq. 3)
     * Values under e^-100 become 0, which keeps their products clear of subnormal numbers. */
    void (*expect)(const psi_block *block);

    /* After `expect`: term = Cov_q[k(x_n, z_m), k(x_n, z_m')] = psi psi' expm1(Delta)     (eq. 4)
     * Either sums[pair] += sum_n term, or terms[pair, n] = term. */
    void (*add_pair_sums)(const psi_block *block, double *sums);
    void (*pair_terms)(const psi_block *block, double *terms);

    /* After `expect`: takes the gradient back to mean, t and the inducing points.         (eq. 8)
     */
    void (*backward)(const psi_block *block, const psi_gradient *grad);

    /* For each lane, the least of terms[i] . weights[:, lane] over i < count, and that i. `terms`
     * has rows of `width`, `stride` apart, and `weights` is [width, lanes]. Both counts are at
     * least 1. */
    void (*find_least)(const double *terms, size_t count, size_t stride, size_t width,
                       const double *weights, size_t lanes, double *least, double *where);

    /* grams[pair (i, j), lane] = sum_c weights[c, lane] plane[c, i, lane] plane[c, j, lane], for c
     * < columns and j <= i < width. */
    void (*find_grams)(const double *plane, const double *weights, size_t columns, size_t width,
                       size_t lanes, double *grams);

    /* For linalg/lanes.h. */
    void (*multiply_small)(const small_product *of);
    void (*add_small_dots)(const small_dots *of);

    /* In place, with each value held within +-110 first. `count` is a multiple of the tile. */
    void (*exponentials)(double *values, size_t count);

    /* For the single-precision L-BFGS history: a . b, and sum += weight a. */
    double (*dot_floats)(const float *a, const double *b, size_t count);
    void (*add_floats)(double weight, const float *a, size_t count, double *sum);

    /* by_row += X by_column, and by_column += X' by_row. They are [rows, width] and
     * [column_count, width]. */
    void (*add_sparse_product)(const sparse_block *block, const double *by_column, double *by_row);
    void (*add_sparse_cross)(const sparse_block *block, const double *by_row, double *by_column);
} kernel_set;

static inline size_t pair_count(size_t points) {
    return points * (points + 1) / 2;
}

/* Enough for any set. */
size_t psi_scratch_length(size_t dims, size_t points);

/* The sets that this CPU can run, slowest first; null past the last. */
const kernel_set *kernels_available(size_t index);
const kernel_set *kernels_best(void);

/* By name, or "auto". Refuses one that this CPU cannot run. */
status kernels_choose(const char *name, const kernel_set **chosen, failure *error);
