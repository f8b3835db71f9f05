#include "linalg/decompose.h"

#include <math.h>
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

bool matrix_leading_eigen(matrix A, double *value, double *vector) {
    const int n = (int)A.rows;
    int found = 0, support[2];
    double *values = malloc(A.rows * sizeof *values); /* LAPACK works in all of it */
    const bool done = values &&
                      LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'U', n, A.at, (int)A.stride, 0, 0,
                                     n, n, 0, &found, values, vector, n, support) == 0 &&
                      found == 1;
    *value = done ? values[0] : 0;
    free(values);
    return done;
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

bool matrix_singular(matrix A, double *values, matrix left) {
    if (A.rows == 0 || A.columns == 0) {
        matrix_identity(left);
        return true;
    }
    double *unconverged = malloc(A.rows * sizeof *unconverged);
    const bool done = unconverged && LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'A', (int)A.columns,
                                                    (int)A.rows, A.at, (int)A.stride, values, NULL,
                                                    1, left.at, (int)left.stride, unconverged) == 0;
    free(unconverged);
    return done;
}

bool matrix_absorb(matrix L, matrix B) {
    if (L.rows == 0 || B.columns == 0)
        return true;
    const size_t wanted = L.rows < 256 ? 8 : 32, panel = L.rows < wanted ? L.rows : wanted;
    double *work = malloc(2 * panel * L.rows * sizeof *work);
    const bool done =
        work && LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)B.columns, (int)L.rows, 0, (int)panel,
                                    L.at, (int)L.stride, B.at, (int)B.stride, work, (int)panel,
                                    work + panel * L.rows) == 0;
    free(work);
    return done;
}

bool matrix_invert(matrix A, double *log_det) {
    const int n = (int)A.rows, stride = (int)A.stride;
    *log_det = 0;
    if (n == 0)
        return true;
    int *pivots = malloc(A.rows * sizeof *pivots);
    bool done = pivots && LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, A.at, stride, pivots) == 0;
    for (size_t i = 0; done && i < A.rows; i++)
        *log_det += log(fabs(A.at[i * A.stride + i]));
    done = done && LAPACKE_dgetri(LAPACK_COL_MAJOR, n, A.at, stride, pivots) == 0;
    free(pivots);
    return done;
}
