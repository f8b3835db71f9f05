#include "linalg/lanes.h"

#include "base/numbers.h"
#include "linalg/matrix.h"

/* BLAS gains on the kernels once packing is a small part of its work, and is then left the product.
 * Of the other side, so many rows at a time stay in cache. */
enum { MOST_ON_SHORT_SIDE = 400, ROWS_AT_ONCE = 128 };

static bool is_narrow(size_t rows, size_t columns) {
    return min_size(rows, columns) <= MOST_ON_SHORT_SIDE;
}

static void multiply(const kernel_set *simd, double alpha, matrix A, matrix B, bool adds,
                     product_shape shape, matrix C) {
    simd->multiply_small(&(small_product){.rows = C.rows,
                                          .terms = B.rows,
                                          .columns = C.columns,
                                          .factor = alpha,
                                          .A = A.at,
                                          .row_step = A.transposed ? 1 : A.stride,
                                          .step = A.transposed ? A.stride : 1,
                                          .B = B.at,
                                          .B_stride = B.stride,
                                          .C = C.at,
                                          .C_stride = C.stride,
                                          .adds = adds,
                                          .shape = shape});
}

static void multiply_in_parts(const kernel_set *simd, double alpha, matrix A, matrix B, bool adds,
                              matrix C) {
    if (!is_narrow(A.rows, A.columns)) {
        matrix_multiply(alpha, A, B, adds, C);
        return;
    }
    for (size_t k = 0; k == 0 || k < B.rows; k += ROWS_AT_ONCE) {
        matrix part = A;
        part.at += k * (A.transposed ? A.stride : 1);
        multiply(simd, alpha, part, matrix_rows(B, k, min_size(ROWS_AT_ONCE, B.rows - k)),
                 adds || k > 0, SHAPE_FULL, C);
    }
}

void lanes_multiply(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C) {
    multiply_in_parts(simd, alpha, A, B, false, C);
}

void lanes_add_product(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C) {
    multiply_in_parts(simd, alpha, A, B, true, C);
}

void lanes_triangular_multiply(const kernel_set *simd, matrix L, matrix B, matrix C) {
    if (is_narrow(L.rows, L.columns)) {
        multiply(simd, 1, L, B, false, L.transposed ? SHAPE_UPPER : SHAPE_LOWER, C);
        return;
    }
    if (C.at != B.at)
        matrix_copy(B, C);
    matrix_triangular_multiply(FROM_LEFT, L, C);
}

static void add_dots(const kernel_set *simd, double alpha, matrix A, matrix B, product_shape shape,
                     matrix C) {
    simd->add_small_dots(&(small_dots){A.rows, B.rows, A.columns, alpha, A.at, A.stride, B.at,
                                       B.stride, C.at, C.stride, shape});
}

void lanes_add_dots(const kernel_set *simd, matrix A, matrix B, matrix C) {
    if (!is_narrow(A.rows, B.rows)) {
        matrix_multiply(1, A, transposed(B), 1, C);
        return;
    }
    for (size_t j = 0; j < B.rows; j += ROWS_AT_ONCE) {
        const matrix part = matrix_rows(B, j, min_size(ROWS_AT_ONCE, B.rows - j));
        add_dots(simd, 1, A, part, SHAPE_FULL, mat_strided(C.at + j, C.rows, part.rows, C.stride));
    }
}

void lanes_add_gram(const kernel_set *simd, double alpha, matrix A, matrix C) {
    if (is_narrow(A.rows, A.rows))
        add_dots(simd, alpha, A, A, SHAPE_LOWER, C);
    else
        matrix_gram(alpha, A, 1, C);
}
