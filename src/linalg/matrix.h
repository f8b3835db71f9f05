/* Dense, row-major linear algebra. A matrix lives whole on this rank, or block-cyclically on a
 * process grid (grid.h). The same calls serve both; on a grid they are collective. */
#pragma once

#include "linalg/matrix_view.h"

typedef enum { FROM_LEFT, FROM_RIGHT } side;

/* Outputs are never transposed. Any dimension may be 0. With beta = 0, C may hold NaN. */

/* C = alpha A B + beta C */
void matrix_multiply(double alpha, matrix A, matrix B, double beta, matrix C);

/* B = L B or B L, and B = L^-1 B or B L^-1, for a lower triangular L, perhaps transposed. */
void matrix_triangular_multiply(side from, matrix L, matrix B);
void matrix_triangular_solve(side from, matrix L, matrix B);

/* The lower triangle of A becomes L with L L' = A, and the upper triangle 0. False, on all ranks of
 * a grid, when A is not positive definite or not finite. */
bool matrix_cholesky(matrix A);
void matrix_triangular_invert(matrix L);

/* Element by element. Neither matrix is transposed. */
void matrix_zero(matrix A);
void matrix_identity(matrix A);
void matrix_copy(matrix A, matrix B);                       /* B = A */
void matrix_copy_scaled(double factor, matrix A, matrix B); /* B = factor A */
void matrix_scale(double factor, matrix A);                 /* A = factor A */
void matrix_add(double factor, matrix A, matrix B);         /* B += factor A */
void matrix_add_to_diagonal(double shift, matrix A);        /* A += shift I */

/* B = diag(factors) A. Every rank has all the factors. */
void matrix_copy_scaled_rows(const double *factors, matrix A, matrix B);

/* Of the diagonal, and of its logarithms. */
double matrix_trace(matrix A);
double matrix_log_trace(matrix A);

/* Local only, from here on. */

/* The lower triangle of C = alpha A A' + beta C. */
void matrix_gram(double alpha, matrix A, double beta, matrix C);

/* Copies the lower triangle into the upper. */
void matrix_mirror(matrix A);

/* B = A' */
void matrix_transpose(matrix A, matrix B);

double vector_sum(const double *values, size_t count);
/* a . b, and sum += weight a. */
double vector_dot(const double *a, const double *b, size_t count);
void vector_add(double weight, const double *a, size_t count, double *sum);
