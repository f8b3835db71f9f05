/* Products with a block of rows that lie in the vector lanes, as [features, rows]. Up to a few
 * hundred features, packing the operands takes BLAS a quarter to a half of its time. So those go to
 * the kernel set, and larger ones to BLAS. Only a left factor may be transposed. Local. */
#pragma once

#include "kernels/kernels.h"
#include "linalg/matrix_view.h"

/* In these three, the rows of B and C must have room for a whole number of tiles or of cache lines.
 * What lies past C's last column may be overwritten. */

/* C = alpha A B, and C += alpha A B */
void lanes_multiply(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C);
void lanes_add_product(const kernel_set *simd, double alpha, matrix A, matrix B, matrix C);

/* C = L B, for a lower triangular L, perhaps transposed, that holds its zeros. C may be B. */
void lanes_triangular_multiply(const kernel_set *simd, matrix L, matrix B, matrix C);

/* C += A B', and the lower triangle of C += alpha A A'. */
void lanes_add_dots(const kernel_set *simd, matrix A, matrix B, matrix C);
void lanes_add_gram(const kernel_set *simd, double alpha, matrix A, matrix C);
