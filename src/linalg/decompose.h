/* Decompositions of local matrices. Each is false when LAPACK fails or lacks memory. */
#pragma once

#include "linalg/matrix.h"

/* For a symmetric A (its lower triangle is read): the eigenvalues, largest first, and the
 * eigenvectors in the rows of A. */
bool matrix_eigen(matrix A, double *values);

/* The largest of those eigenvalues alone, and its vector [n], for n > 0. A is destroyed. */
bool matrix_leading_eigen(matrix A, double *value, double *vector);

/* Replaces the rows of A [k, n], k <= n, by orthonormal rows that span at least the same space. */
bool matrix_orthonormalize_rows(matrix A);

/* The min(k, n) singular values of A [k, n], largest first, and all its left singular vectors in
 * the columns of `left` [k, k]. A is destroyed. */
bool matrix_singular(matrix A, double *values, matrix left);

/* Updates the lower triangular L [k, k] so that L L' gains B B', by reflections: nothing is
 * squared. B [k, n] is destroyed. */
bool matrix_absorb(matrix L, matrix B);

/* A = A^-1 for any square A, by LU, and log|det A| of the matrix given. */
bool matrix_invert(matrix A, double *log_det);
