/* Where the entries of a row-major matrix lie. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct grid grid;

/* A view: it owns nothing. `rows` and `columns` are as stored, before any transposition. */
typedef struct {
    double *at;
    size_t rows, columns, stride;
    bool transposed;
    const grid *grid; /* null: local */
} matrix;

static inline matrix mat_strided(const double *at, size_t rows, size_t columns, size_t stride) {
    return (matrix){.at = (double *)at, .rows = rows, .columns = columns, .stride = stride};
}

static inline matrix mat(const double *at, size_t rows, size_t columns) {
    return mat_strided(at, rows, columns, columns);
}

static inline matrix transposed(matrix A) {
    A.transposed = !A.transposed;
    return A;
}

/* A view of `count` rows from `first` on. */
static inline matrix matrix_rows(matrix A, size_t first, size_t count) {
    return mat_strided(A.at + first * A.stride, count, A.columns, A.stride);
}
