#include "linalg/decompose.h"

#include <stdlib.h>

#include <cblas.h>
#include <lapacke.h>

bool matrix_eigen(matrix A, double *values) {
    const size_t n = A.rows;
    if (n > 0 && LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', (int)n, A.at, (int)A.stride, values))
        return false;
    for (size_t i = 0; i < n / 2; i++) {
        cblas_dswap((int)n, A.at + i * A.stride, 1, A.at + (n - 1 - i) * A.stride, 1);
        cblas_dswap(1, values + i, 1, values + n - 1 - i, 1);
    }
    return true;
}

bool matrix_orthonormalize_rows(matrix A) {
    const int k = (int)A.rows, n = (int)A.columns, stride = (int)A.stride;
    if (k == 0)
        return true;
    double *reflectors = malloc(A.rows * sizeof *reflectors);
    const bool done = reflectors &&
                      LAPACKE_dgeqrf(LAPACK_COL_MAJOR, n, k, A.at, stride, reflectors) == 0 &&
                      LAPACKE_dorgqr(LAPACK_COL_MAJOR, n, k, k, A.at, stride, reflectors) == 0;
    free(reflectors);
    return done;
}
