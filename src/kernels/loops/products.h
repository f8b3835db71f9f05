/* Matrix products whose operands stay in cache as they lie, so nothing is packed. */
#pragma once

#include "base/numbers.h"
#include "kernels/loops/vector.h"
#include "kernels/sets.h"

/* Runs the statement with `fixed` as a constant: the lesser of `wanted` and `most`. */
#define WITH_CONSTANT(fixed, wanted, most)           \
    UNROLLED for (int(fixed) = 1; (fixed) <= (most); \
                  (fixed)++) if (min_size(wanted, most) == (size_t)(fixed))

/* For `count` rows of C from row i, and `vectors` vectors of columns from `first`. */
INLINE void multiply_part(const small_product *of, size_t i, const int count, size_t first,
                          const int vectors) {
    const size_t row_step = of->row_step, step = of->step, B_stride = of->B_stride,
                 begin = of->shape == SHAPE_UPPER ? i : 0,
                 end = of->shape == SHAPE_LOWER ? i + (size_t)count : of->terms;
    const double *A = of->A + i * row_step + begin * step, *B = of->B + begin * B_stride + first;
    vector sum[PAIRS_AT_ONCE][DEPTH] = {0};
    for (size_t k = begin; k < end; k++, A += step, B += B_stride)
        UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < vectors; r++)
            sum[j][r] += A[(size_t)j * row_step] * ((const vector *)B)[r];
    const double factor = of->factor;
    const bool adds = of->adds;
    const size_t C_stride = of->C_stride;
    double *C = of->C + i * C_stride + first;
    UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < vectors; r++) {
        vector *to = (vector *)(C + (size_t)j * C_stride) + r;
        *to = adds ? *to + factor * sum[j][r] : factor * sum[j][r];
    }
}

/* A lower triangle goes from the last rows up, so that C may take the place of B. */
static void multiply_small(const small_product *of) {
    const size_t parts = (of->rows + PAIRS_AT_ONCE - 1) / PAIRS_AT_ONCE;
    for (size_t first = 0; first < of->columns; first += TILE)
        for (size_t part = 0; part < parts; part++) {
            const size_t i = (of->shape == SHAPE_LOWER ? parts - 1 - part : part) * PAIRS_AT_ONCE;
            WITH_CONSTANT(vectors, (of->columns - first + WIDTH - 1) / WIDTH, DEPTH)
            WITH_CONSTANT(count, of->rows - i, PAIRS_AT_ONCE)
            multiply_part(of, i, count, first, vectors);
        }
}

/* For `count` rows of A from row i, and `others` rows of B from row j. */
INLINE void add_dots_part(const small_dots *of, size_t i, const int count, size_t j,
                          const int others) {
    const size_t A_stride = of->A_stride, B_stride = of->B_stride, length = of->length;
    const double *A = of->A + i * A_stride, *B = of->B + j * B_stride;
    vector sum[PAIRS_AT_ONCE][DEPTH] = {0};
    size_t k = 0;
    for (; k + WIDTH <= length; k += WIDTH)
        UNROLLED for (int a = 0; a < count; a++) UNROLLED for (int b = 0; b < others; b++)
            sum[a][b] += *(const vector *)(A + (size_t)a * A_stride + k) *
                         *(const vector *)(B + (size_t)b * B_stride + k);
    double dots[PAIRS_AT_ONCE][DEPTH];
    UNROLLED for (int a = 0; a < count; a++) UNROLLED for (int b = 0; b < others; b++) dots[a][b] =
        lane_sum(sum[a][b]);
    for (; k < length; k++)
        UNROLLED for (int a = 0; a < count; a++) UNROLLED for (int b = 0; b < others; b++)
            dots[a][b] += A[(size_t)a * A_stride + k] * B[(size_t)b * B_stride + k];
    const size_t C_stride = of->C_stride, last = of->shape == SHAPE_LOWER ? i : of->columns;
    const double factor = of->factor;
    double *C = of->C + i * C_stride + j;
    UNROLLED for (int a = 0; a < count; a++)
        UNROLLED for (int b = 0; b < others; b++) if (j + (size_t)b <= last + (size_t)a)
            C[(size_t)a * C_stride + (size_t)b] += factor * dots[a][b];
}

static void add_small_dots(const small_dots *of) {
    for (size_t i = 0; i < of->rows; i += PAIRS_AT_ONCE) {
        const size_t end =
            of->shape == SHAPE_LOWER ? min_size(of->rows, i + PAIRS_AT_ONCE) : of->columns;
        for (size_t j = 0; j < end; j += DEPTH)
            WITH_CONSTANT(count, of->rows - i, PAIRS_AT_ONCE)
        WITH_CONSTANT(others, end - j, DEPTH) add_dots_part(of, i, count, j, others);
    }
}
