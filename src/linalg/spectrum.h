/* The eigendecomposition of a symmetric matrix, local or on a grid, in memory taken beforehand. */
#pragma once

#include "linalg/grid.h"

/* A = vectors' diag(values) vectors */
typedef struct {
    matrix vectors; /* [n, n]: one a row */
    double *values; /* [n], rising, and the same on every rank of a grid */
    double *work;
    int *integer_work, work_length, integer_length;
} spectrum;

/* The caller checks the pool. Local. */
spectrum spectrum_create(const grid *layout, size_t n, pool *memory);

/* Destroys A, which lies where `vectors` does. False, on all ranks of a grid, when A is not finite
 * or the iteration fails. */
bool spectrum_find(const spectrum *out, matrix A);
