/* BLACS, PBLAS and ScaLAPACK, which have no C header. Private to linalg/.
 * They are column-major, so each row-major matrix is handed over as its transpose. The trailing
 * size_t arguments are the lengths that Fortran passes with its strings. */
#pragma once

#include "base/numbers.h"
#include "comm/comm.h"
#include "linalg/matrix_view.h"

enum { GRID_BLOCK = 64 };

/* One direction of the block-cyclic layout. */
typedef struct {
    size_t place, parts;
} grid_axis;

struct grid {
    const comm *ranks;
    int context;
    grid_axis down, across; /* of the row-major matrix */
};

/* How many of `count` indices lie on this rank, and which index the `local`th of them is. */
static inline size_t axis_count(grid_axis axis, size_t count) {
    const size_t blocks = count / GRID_BLOCK, spare = blocks % axis.parts;
    const size_t extra = axis.place < spare    ? GRID_BLOCK
                         : axis.place == spare ? count % GRID_BLOCK
                                               : 0;
    return blocks / axis.parts * GRID_BLOCK + extra;
}

static inline size_t axis_global(grid_axis axis, size_t local) {
    return (local / GRID_BLOCK * axis.parts + axis.place) * GRID_BLOCK + local % GRID_BLOCK;
}

typedef struct {
    int at[9];
} descriptor;

static inline int stride_of(matrix A) {
    return (int)max_size(1, A.stride);
}

static inline descriptor describe(matrix A) {
    return (descriptor){{1, A.grid->context, (int)A.columns, (int)A.rows, GRID_BLOCK, GRID_BLOCK, 0,
                         0, stride_of(A)}};
}

static inline grid_axis down_of(matrix A) {
    return A.grid ? A.grid->down : (grid_axis){0, 1};
}

static inline grid_axis across_of(matrix A) {
    return A.grid ? A.grid->across : (grid_axis){0, 1};
}

/* This rank's part of a matrix. */
static inline size_t local_height(matrix A) {
    return axis_count(down_of(A), A.rows);
}

static inline size_t local_width(matrix A) {
    return axis_count(across_of(A), A.columns);
}

void blacs_gridinit_(int *context, const char *order, const int *rows, const int *columns);
void blacs_gridinfo_(const int *context, int *rows, int *columns, int *row, int *column);
void blacs_set_(const int *context, const int *what, const int *value);
void blacs_gridexit_(const int *context);

void pdgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
             const int *k, const double *alpha, const double *a, const int *ia, const int *ja,
             const int *desc_a, const double *b, const int *ib, const int *jb, const int *desc_b,
             const double *beta, double *c, const int *ic, const int *jc, const int *desc_c);

typedef void triangular_routine(const char *side, const char *triangle, const char *transpose,
                                const char *diagonal, const int *m, const int *n,
                                const double *alpha, const double *a, const int *ia, const int *ja,
                                const int *desc_a, double *b, const int *ib, const int *jb,
                                const int *desc_b);
triangular_routine pdtrmm_, pdtrsm_;

void pdpotrf_(const char *triangle, const int *n, double *a, const int *ia, const int *ja,
              const int *desc_a, int *info, size_t);
void pdsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *ia,
              const int *ja, const int *desc_a, double *values, double *z, const int *iz,
              const int *jz, const int *desc_z, double *work, const int *work_length,
              int *integer_work, const int *integer_length, int *info, size_t, size_t);
void pdtrtri_(const char *triangle, const char *diagonal, const int *n, double *a, const int *ia,
              const int *ja, const int *desc_a, int *info, size_t, size_t);
