#include "linalg/matrix.h"

#include <string.h>

#include <cblas.h>
#include <lapacke.h>

#include "base/numbers.h"
#include "linalg/fortran.h"

enum { PIECE = 1 << 30 }; /* of a vector: BLAS counts in 32 bits */
static const int FIRST = 1;
static const double ONE = 1;

static enum CBLAS_TRANSPOSE turn_of(matrix A) {
    return A.transposed ? CblasTrans : CblasNoTrans;
}

static const char *letter_of(matrix A) {
    return A.transposed ? "T" : "N";
}

#define ELSEWHERE SIZE_MAX

/* The offset of element (i, i) for the ith local row, or ELSEWHERE if another rank has it. */
static size_t diagonal_in_row(matrix A, size_t local_row) {
    if (!A.grid)
        return local_row < A.columns ? local_row * (A.stride + 1) : ELSEWHERE;
    const size_t i = axis_global(A.grid->down, local_row);
    const grid_axis across = A.grid->across;
    const bool here = i < A.columns && i / GRID_BLOCK % across.parts == across.place;
    return here ? local_row * A.stride + axis_count(across, i) : ELSEWHERE;
}

void matrix_multiply(double alpha, matrix A, matrix B, double beta, matrix C) {
    const int m = (int)C.rows, n = (int)C.columns, k = (int)(A.transposed ? A.rows : A.columns);
    if (m == 0 || n == 0)
        return;
    if (k == 0)
        matrix_scale(beta, C);
    else if (C.grid)
        pdgemm_(letter_of(B), letter_of(A), &n, &m, &k, &alpha, B.at, &FIRST, &FIRST,
                describe(B).at, A.at, &FIRST, &FIRST, describe(A).at, &beta, C.at, &FIRST, &FIRST,
                describe(C).at);
    else
        cblas_dgemm(CblasRowMajor, turn_of(A), turn_of(B), m, n, k, alpha, A.at, stride_of(A), B.at,
                    stride_of(B), beta, C.at, stride_of(C));
}

static void apply_triangle(bool inverse, side from, matrix L, matrix B) {
    const int m = (int)B.rows, n = (int)B.columns;
    if (m == 0 || n == 0)
        return;
    if (B.grid)
        (inverse ? pdtrsm_ : pdtrmm_)(from == FROM_LEFT ? "R" : "L", "U", letter_of(L), "N", &n, &m,
                                      &ONE, L.at, &FIRST, &FIRST, describe(L).at, B.at, &FIRST,
                                      &FIRST, describe(B).at);
    else
        (inverse ? cblas_dtrsm : cblas_dtrmm)(
            CblasRowMajor, from == FROM_LEFT ? CblasLeft : CblasRight, CblasLower, turn_of(L),
            CblasNonUnit, m, n, 1, L.at, stride_of(L), B.at, stride_of(B));
}

void matrix_triangular_multiply(side from, matrix L, matrix B) {
    apply_triangle(false, from, L, B);
}

void matrix_triangular_solve(side from, matrix L, matrix B) {
    apply_triangle(true, from, L, B);
}

bool matrix_cholesky(matrix A) {
    const int n = (int)A.rows;
    int info = 0;
    if (n > 0 && A.grid)
        pdpotrf_("U", &n, A.at, &FIRST, &FIRST, describe(A).at, &info, 1);
    else if (n > 0)
        info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, A.at, stride_of(A));
    const size_t height = axis_count(down_of(A), A.rows),
                 width = axis_count(across_of(A), A.columns);
    double bad = info != 0;
    for (size_t i = 0; i < height; i++) {
        const size_t kept = axis_count(across_of(A), axis_global(down_of(A), i) + 1);
        memset(A.at + i * A.stride + kept, 0, (width - kept) * sizeof *A.at);
        const size_t diagonal = diagonal_in_row(A, i);
        bad += diagonal != ELSEWHERE && !isfinite(A.at[diagonal]); /* pdpotrf lets NaN through */
    }
    if (A.grid)
        comm_sum(A.grid->ranks, &bad, 1);
    return bad == 0;
}

void matrix_triangular_invert(matrix L) {
    const int n = (int)L.rows;
    int info;
    if (n > 0 && L.grid)
        pdtrtri_("U", "N", &n, L.at, &FIRST, &FIRST, describe(L).at, &info, 1, 1);
    else if (n > 0)
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', n, L.at, stride_of(L));
}

void matrix_zero(matrix A) {
    for (size_t i = 0, height = local_height(A), width = local_width(A); i < height; i++)
        memset(A.at + i * A.stride, 0, width * sizeof *A.at);
}

void matrix_identity(matrix A) {
    matrix_zero(A);
    matrix_add_to_diagonal(1, A);
}

void matrix_copy(matrix A, matrix B) {
    matrix_copy_scaled(1, A, B);
}

void matrix_scale(double factor, matrix A) {
    matrix_copy_scaled(factor, A, A);
}

void matrix_copy_scaled(double factor, matrix A, matrix B) {
    for (size_t i = 0, height = local_height(B), width = local_width(B); i < height; i++) {
        const double *from = A.at + i * A.stride;
        double *to = B.at + i * B.stride;
        for (size_t j = 0; j < width; j++)
            to[j] = factor * from[j];
    }
}

void matrix_copy_scaled_rows(const double *factors, matrix A, matrix B) {
    for (size_t i = 0, height = local_height(B), width = local_width(B); i < height; i++) {
        const double factor = factors[axis_global(down_of(B), i)], *from = A.at + i * A.stride;
        double *to = B.at + i * B.stride;
        for (size_t j = 0; j < width; j++)
            to[j] = factor * from[j];
    }
}

void matrix_add(double factor, matrix A, matrix B) {
    for (size_t i = 0, height = local_height(B), width = local_width(B); i < height; i++) {
        const double *from = A.at + i * A.stride;
        double *to = B.at + i * B.stride;
        for (size_t j = 0; j < width; j++)
            to[j] += factor * from[j];
    }
}

void matrix_add_to_diagonal(double shift, matrix A) {
    for (size_t i = 0, height = local_height(A); i < height; i++) {
        const size_t diagonal = diagonal_in_row(A, i);
        if (diagonal != ELSEWHERE)
            A.at[diagonal] += shift;
    }
}

static double sum_diagonal(matrix A, bool logarithms) {
    double sum = 0;
    for (size_t i = 0, height = axis_count(down_of(A), A.rows); i < height; i++) {
        const size_t diagonal = diagonal_in_row(A, i);
        if (diagonal != ELSEWHERE)
            sum += logarithms ? log(A.at[diagonal]) : A.at[diagonal];
    }
    if (A.grid)
        comm_sum(A.grid->ranks, &sum, 1);
    return sum;
}

double matrix_trace(matrix A) {
    return sum_diagonal(A, false);
}

double matrix_log_trace(matrix A) {
    return sum_diagonal(A, true);
}

void matrix_gram(double alpha, matrix A, double beta, matrix C) {
    const int k = (int)(A.transposed ? A.rows : A.columns);
    if (C.rows > 0)
        cblas_dsyrk(CblasRowMajor, CblasLower, turn_of(A), (int)C.rows, k, alpha, A.at,
                    stride_of(A), beta, C.at, stride_of(C));
}

void matrix_mirror(matrix A) {
    enum { TILE = 32 };
    for (size_t first = 0; first < A.rows; first += TILE)
        for (size_t j = 0; j < min_size(first + TILE, A.rows); j++)
            for (size_t i = max_size(first, j + 1); i < min_size(first + TILE, A.rows); i++)
                A.at[j * A.stride + i] = A.at[i * A.stride + j];
}

void matrix_transpose(matrix A, matrix B) {
    for (size_t i = 0; i < A.rows; i++)
        for (size_t j = 0; j < A.columns; j++)
            B.at[j * B.stride + i] = A.at[i * A.stride + j];
}

double vector_sum(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double vector_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t done = 0; done < count; done += PIECE)
        sum += cblas_ddot((int)min_size(count - done, PIECE), a + done, 1, b + done, 1);
    return sum;
}

void vector_add(double weight, const double *a, size_t count, double *sum) {
    for (size_t done = 0; done < count; done += PIECE)
        cblas_daxpy((int)min_size(count - done, PIECE), weight, a + done, 1, sum + done, 1);
}
