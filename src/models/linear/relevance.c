#include "models/linear/relevance.h"

#include "base/numbers.h"
#include "linalg/decompose.h"

enum { MOST_UPDATES = 200 };
#define STEADY_CHANGE 1e-7   /* a relative change in alpha that ends the updates */
#define LEAST_ROW_SHARE 1e-3 /* of the mean row variance: so no recorded unit is switched off */
#define RELATIVE_RIDGE 1e-13 /* of C's trace: so C has a Cholesky factor when a column vanishes */

matrix relevance_weigh(matrix from, const double *alpha, matrix to) {
    for (size_t k = 0; k < from.rows; k++)
        for (size_t i = 0; i < from.columns; i++)
            to.at[k * to.stride + i] = from.at[k * from.stride + i] * alpha[i];
    return to;
}

/* to = L^-1 from */
static matrix whiten(matrix L, matrix from, matrix to) {
    matrix_copy(from, to);
    matrix_triangular_solve(FROM_LEFT, L, to);
    return to;
}

static void sum_column_squares(matrix from, double *sums) {
    for (size_t i = 0; i < from.columns; i++)
        sums[i] = 0;
    for (size_t k = 0; k < from.rows; k++)
        for (size_t i = 0; i < from.columns; i++)
            sums[i] += square(from.at[k * from.stride + i]);
}

/* C = A' diag(alpha) A / (m + H), which is beta_j = (m + H) / sum_i alpha_i A_ij^2 at the best R */
static bool update_columns(relevance prior, matrix observed, matrix hidden, scratch room) {
    const size_t K = observed.rows, m = observed.columns, H = hidden.columns;
    const double share = 1 / (double)(m + H), *alpha = prior.row_precision;
    const matrix C = mat(prior.column_cholesky, K, K);
    const matrix weighed_observed = relevance_weigh(observed, alpha, scratch_wide(&room, K, m));
    const matrix weighed_hidden = relevance_weigh(hidden, alpha + m, scratch_small(&room, K, H));
    matrix_multiply(share, weighed_observed, transposed(observed), 0, C);
    matrix_multiply(share, weighed_hidden, transposed(hidden), 1, C);
    matrix_add_to_diagonal(RELATIVE_RIDGE * matrix_trace(C), C);
    return matrix_cholesky(C);
}

/* Makes alpha_i proportional to 1 / |column i|^2. Returns the largest relative change. */
static double set_rows(relevance prior, matrix observed, matrix hidden, scratch room) {
    const size_t m = observed.columns;
    double *squares = scratch_list(&room);
    sum_column_squares(observed, squares);
    sum_column_squares(hidden, squares + m);
    const double mean = vector_sum(squares, m) / (double)m;
    double change = 0;
    for (size_t i = 0; i < m + hidden.columns; i++) {
        const double alpha = 1 / fmax(squares[i] / mean, LEAST_ROW_SHARE);
        change = fmax(change, fabs(prior.row_precision[i] / alpha - 1));
        prior.row_precision[i] = alpha;
    }
    return change;
}

/* alpha_i is proportional to 1 / sum_j beta_j A_ij^2. Returns the largest relative change. */
static double update_rows(relevance prior, matrix observed, matrix hidden, scratch room) {
    const size_t K = observed.rows;
    const matrix L = mat(prior.column_cholesky, K, K);
    const matrix white_observed = whiten(L, observed, scratch_wide(&room, K, observed.columns));
    const matrix white_hidden = whiten(L, hidden, scratch_small(&room, K, hidden.columns));
    return set_rows(prior, white_observed, white_hidden, room);
}

/* By the right singular vectors of C^-1/2 A0', which make the hidden rows of A orthogonal. */
static bool turn_hidden_units(relevance prior, matrix hidden, scratch room) {
    const size_t K = hidden.rows, H = hidden.columns;
    const matrix white_rows = scratch_small(&room, H, K), rotation = scratch_small(&room, H, H);
    const matrix L = mat(prior.column_cholesky, K, K), turned = scratch_small(&room, K, H);
    matrix_transpose(whiten(L, hidden, scratch_small(&room, K, H)), white_rows);
    if (!matrix_singular(white_rows, scratch_list(&room), rotation))
        return false;
    matrix_multiply(1, hidden, rotation, 0, turned);
    matrix_copy(turned, hidden);
    return true;
}

bool relevance_update(relevance prior, matrix observed, matrix hidden, scratch room) {
    if (observed.rows == 0)
        return true;
    set_rows(prior, observed, hidden, room); /* as if C = I */
    double change = INFINITY;
    for (int update = 0; update < MOST_UPDATES && change > STEADY_CHANGE; update++) {
        if (!update_columns(prior, observed, hidden, room) ||
            !turn_hidden_units(prior, hidden, room))
            return false;
        change = update_rows(prior, observed, hidden, room);
    }
    return update_columns(prior, observed, hidden, room);
}

/* part = R' part */
static void turn_part(matrix R, matrix part, matrix turned) {
    matrix_multiply(1, transposed(R), part, 0, turned);
    matrix_copy(turned, part);
}

bool relevance_turn_factors(relevance prior, matrix observed, matrix hidden,
                            double *column_precision, scratch room) {
    const size_t K = observed.rows;
    const matrix L = scratch_small(&room, K, K), R = scratch_small(&room, K, K);
    double *spreads = scratch_list(&room);
    matrix_copy(mat(prior.column_cholesky, K, K), L);
    if (!matrix_singular(L, spreads, R))
        return false;
    for (size_t k = 0; k < K; k++)
        column_precision[k] = 1 / square(spreads[k]);
    turn_part(R, observed, scratch_wide(&room, K, observed.columns));
    turn_part(R, hidden, scratch_small(&room, K, hidden.columns));
    return true;
}
