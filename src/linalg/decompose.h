/* Orthogonal decompositions of local matrices. Each is false when LAPACK fails or lacks memory. */
#pragma once

#include "linalg/matrix.h"

/* For a symmetric A (its lower triangle is read): the eigenvalues, largest first, and the
 * eigenvectors in the rows of A. */
bool matrix_eigen(matrix A, double *values);

/* Replaces the rows of A [k, n], k <= n, by orthonormal rows that span at least the same space. */
bool matrix_orthonormalize_rows(matrix A);
