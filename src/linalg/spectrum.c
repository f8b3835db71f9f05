#include "linalg/spectrum.h"

#include <lapacke.h>

#include "linalg/fortran.h"

static const int FIRST = 1;

/* What dsyevd and pdsyevd document, and on a grid the panels of pdormtr too, which pdsyevd's own
 * answer to a query leaves out. */
spectrum spectrum_create(const grid *layout, size_t n, pool *memory) {
    spectrum made = {.vectors = matrix_take(memory, layout, n, n),
                     .values = pool_doubles(memory, n, 1)};
    const size_t height = local_height(made.vectors) + (layout ? GRID_BLOCK : 0),
                 width = local_width(made.vectors) + (layout ? GRID_BLOCK : 0);
    const size_t length = 1 + 8 * n + 2 * height * width + GRID_BLOCK * (2 * n + GRID_BLOCK),
                 integers = 3 + 7 * n + (layout ? 8 * (size_t)layout->ranks->size : 0);
    made.work = pool_doubles(memory, length, 1);
    made.integer_work = pool_take(memory, integers, sizeof(int));
    made.work_length = (int)length;
    made.integer_length = (int)integers;
    return made;
}

static bool holds_everywhere(matrix A, bool here) {
    return A.grid ? comm_least(A.grid->ranks, here) : here;
}

static bool is_finite(matrix A) {
    bool finite = true;
    for (size_t i = 0; i < local_height(A); i++)
        finite &= all_finite(A.at + i * A.stride, local_width(A));
    return holds_everywhere(A, finite);
}

bool spectrum_find(const spectrum *out, matrix A) {
    const int n = (int)A.rows;
    const matrix U = out->vectors;
    int info = 0;
    if (!is_finite(A))
        return false;
    if (A.grid) {
        pdsyevd_("V", "L", &n, A.at, &FIRST, &FIRST, describe(A).at, out->values, U.at, &FIRST,
                 &FIRST, describe(U).at, out->work, &out->work_length, out->integer_work,
                 &out->integer_length, &info, 1, 1);
        comm_broadcast(A.grid->ranks, out->values, A.rows * sizeof *out->values);
    } else {
        matrix_copy(A, U);
        info = LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, U.at, stride_of(U), out->values,
                                   out->work, out->work_length, out->integer_work,
                                   out->integer_length);
    }
    return holds_everywhere(A, info == 0);
}
