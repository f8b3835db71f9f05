#include "linalg/lanes.h"

#include "linalg/matrix.h"

enum { MOST_FEATURES = 400 }; /* beyond, the operands leave the L2 cache */

static bool is_small(size_t rows, size_t columns) {
    return rows <= MOST_FEATURES && columns <= MOST_FEATURES;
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

void lanes_multiply(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C) {
    if (is_small(A.rows, A.columns))
        multiply(simd, alpha, A, B, false, SHAPE_FULL, C);
    else
        matrix_multiply(alpha, A, B, 0, C);
}

void lanes_add_product(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C) {
    if (is_small(A.rows, A.columns))
        multiply(simd, alpha, A, B, true, SHAPE_FULL, C);
    else
        matrix_multiply(alpha, A, B, 1, C);
}

void lanes_triangular_multiply(const kernel_set *simd, matrix L, matrix B, matrix C) {
    if (is_small(L.rows, L.columns)) {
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
    if (is_small(A.rows, B.rows))
        add_dots(simd, 1, A, B, SHAPE_FULL, C);
    else
        matrix_multiply(1, A, transposed(B), 1, C);
}

void lanes_add_gram(const kernel_set *simd, double alpha, matrix A, matrix C) {
    if (is_small(A.rows, A.rows))
        add_dots(simd, alpha, A, A, SHAPE_LOWER, C);
    else
        matrix_gram(alpha, A, 1, C);
}
