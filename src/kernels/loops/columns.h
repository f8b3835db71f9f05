/* One row's small products, with its columns in the lanes. BLAS would spend most of each call on
 * packing them. */
#pragma once

#include "base/numbers.h"
#include "kernels/loops/exponential.h"
#include "kernels/sets.h"

/* For `count` rows of C from row i, and `vectors` vectors of columns from `first`. */
INLINE void multiply_part(const small_product *of, size_t i, const int count, size_t first,
                          const int vectors) {
    vector sum[PAIRS_AT_ONCE][DEPTH], *C = (vector *)(of->C + i * of->width + first);
    const size_t stride = of->width / WIDTH, row_step = of->row_step, step = of->step;
    const vector *B = (const vector *)(of->B + first);
    const double *A = of->A + i * row_step;
    UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < vectors; r++) sum[j][r] =
        of->adds ? C[(size_t)j * stride + (size_t)r] : splat(0);
    for (size_t k = of->terms; k > 0; k--, A += step, B += stride)
        UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < vectors; r++)
            sum[j][r] += A[(size_t)j * row_step] * B[r];
    UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < vectors; r++)
        C[(size_t)j * stride + (size_t)r] = sum[j][r];
}

INLINE void multiply_columns(const small_product *of, size_t first, const int vectors) {
    for (size_t i = 0; i < of->rows; i += PAIRS_AT_ONCE)
        UNROLLED for (int count = 1; count <= PAIRS_AT_ONCE;
                      count++) if (min_size(PAIRS_AT_ONCE, of->rows - i) == (size_t)count)
            multiply_part(of, i, count, first, vectors);
}

static void multiply_small(const small_product *of) {
    for (size_t first = 0; first < of->width; first += TILE)
        UNROLLED for (int vectors = 1; vectors <= DEPTH;
                      vectors++) if (min_size(TILE, of->width - first) == (size_t)vectors * WIDTH)
            multiply_columns(of, first, vectors);
}

INLINE void add_products(const vector *own, const vector *others, const int count,
                         const vector *weights, size_t vectors, double *sums) {
    vector sum[PAIRS_AT_ONCE] = {0};
    for (size_t r = 0; r < vectors; r++) {
        const vector weighted = weights[r] * own[r];
        UNROLLED for (int j = 0; j < count; j++) sum[j] +=
            weighted * others[(size_t)j * vectors + r];
    }
    UNROLLED for (int j = 0; j < count; j++) sums[j] += lane_sum(sum[j]);
}

static void add_small_dots(const double *A, size_t rows, size_t width, const double *weights,
                           const double *b, double *sums) {
    for (size_t i = 0; i < rows; i += PAIRS_AT_ONCE)
        UNROLLED for (int count = 1; count <= PAIRS_AT_ONCE;
                      count++) if (min_size(PAIRS_AT_ONCE, rows - i) == (size_t)count)
            add_products((const vector *)b, (const vector *)(A + i * width), count,
                         (const vector *)weights, width / WIDTH, sums + i);
}

static void exponentials(double *values, size_t count) {
    for (size_t first = 0; first < count; first += TILE) {
        vector *x = (vector *)(values + first), power[DEPTH];
        split_exponential(x, power);
        UNROLLED for (int r = 0; r < DEPTH; r++) x[r] = power[r] * x[r] + power[r];
    }
}
