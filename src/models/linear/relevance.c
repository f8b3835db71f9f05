#include "models/linear/relevance.h"

#include "base/numbers.h"
#include "linalg/decompose.h"

enum { MOST_SWEEPS = 200 };
#define STEADY 1e-7          /* a relative change in alpha that ends the sweeps */
#define LEAST_ROW_SHARE 1e-3 /* of the mean row variance: so no recorded unit is switched off */
#define RELATIVE_RIDGE 1e-13

relevance_scratch relevance_scratch_create(const network *largest, pool *memory) {
    const size_t K = largest->factors;
    return (relevance_scratch){.observed = pool_doubles(memory, K, largest->units),
                               .hidden = pool_doubles(memory, K, largest->hidden),
                               .squares = {pool_doubles(memory, K, K), pool_doubles(memory, K, K)},
                               .values = pool_doubles(memory, largest->units + K, 1)};
}

/* to = from diag(weights) */
static matrix weigh_columns(matrix from, const double *weights, double *to) {
    for (size_t k = 0; k < from.rows; k++)
        for (size_t i = 0; i < from.columns; i++)
            to[k * from.columns + i] = from.at[k * from.stride + i] * weights[i];
    return mat(to, from.rows, from.columns);
}

/* to = L^-1 from */
static matrix whiten(matrix L, matrix from, double *to) {
    const matrix white = mat(to, from.rows, from.columns);
    matrix_copy(from, white);
    matrix_triangular_solve(FROM_LEFT, L, white);
    return white;
}

static void sum_column_squares(matrix from, double *sums) {
    for (size_t i = 0; i < from.columns; i++)
        sums[i] = 0;
    for (size_t k = 0; k < from.rows; k++)
        for (size_t i = 0; i < from.columns; i++)
            sums[i] += square(from.at[k * from.stride + i]);
}

/* C = A' diag(alpha) A / (m + H), which is beta_j = (m + H) / sum_i alpha_i A_ij^2 at the best R */
static bool update_columns(relevance prior, matrix observed, matrix hidden,
                           relevance_scratch work) {
    const size_t K = observed.rows, m = observed.columns;
    const double share = 1 / (double)(m + hidden.columns), *alpha = prior.row_precision;
    const matrix C = mat(prior.column_root, K, K);
    matrix_multiply(share, weigh_columns(observed, alpha, work.observed), transposed(observed), 0,
                    C);
    matrix_multiply(share, weigh_columns(hidden, alpha + m, work.hidden), transposed(hidden), 1, C);
    matrix_add_to_diagonal(RELATIVE_RIDGE * matrix_trace(C), C);
    return matrix_cholesky(C);
}

/* alpha_i is proportional to 1 / sum_j beta_j A_ij^2. Returns the largest relative change. */
static double update_rows(relevance prior, matrix white_observed, matrix white_hidden,
                          double *squares) {
    const size_t m = white_observed.columns;
    sum_column_squares(white_observed, squares);
    sum_column_squares(white_hidden, squares + m);
    const double mean = vector_sum(squares, m) / (double)m;
    double change = 0;
    for (size_t i = 0; i < m + white_hidden.columns; i++) {
        const double alpha = 1 / fmax(squares[i] / mean, LEAST_ROW_SHARE);
        change = fmax(change, fabs(prior.row_precision[i] / alpha - 1));
        prior.row_precision[i] = alpha;
    }
    return change;
}

/* By the right singular vectors of C^-1/2 A0', which make the hidden rows of A orthogonal. */
static bool turn_hidden_units(matrix L, matrix hidden, relevance_scratch work) {
    const size_t K = hidden.rows, H = hidden.columns;
    const matrix rows = mat(work.squares[0], H, K), turn = mat(work.squares[1], H, H);
    const matrix turned = whiten(L, hidden, work.hidden);
    matrix_transpose(turned, rows);
    if (!matrix_singular(rows, work.values, turn))
        return false;
    matrix_multiply(1, hidden, turn, 0, turned);
    matrix_copy(turned, hidden);
    return true;
}

bool relevance_update(relevance prior, matrix observed, matrix hidden, relevance_scratch work) {
    const matrix L = mat(prior.column_root, observed.rows, observed.rows);
    if (observed.rows == 0)
        return true;
    update_rows(prior, observed, hidden, work.values);
    double change = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > STEADY; sweep++) {
        if (!update_columns(prior, observed, hidden, work) || !turn_hidden_units(L, hidden, work))
            return false;
        change = update_rows(prior, whiten(L, observed, work.observed),
                             whiten(L, hidden, work.hidden), work.values);
    }
    return update_columns(prior, observed, hidden, work);
}

bool relevance_turn_factors(relevance prior, matrix observed, matrix hidden,
                            double *column_precision, relevance_scratch work) {
    const size_t K = observed.rows;
    const matrix L = mat(work.squares[0], K, K), R = mat(work.squares[1], K, K);
    matrix_copy(mat(prior.column_root, K, K), L);
    if (!matrix_singular(L, column_precision, R))
        return false;
    for (size_t k = 0; k < K; k++)
        column_precision[k] = 1 / square(column_precision[k]);
    const matrix parts[] = {observed, hidden};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const matrix turned = mat(work.observed, K, parts[i].columns);
        matrix_multiply(1, transposed(R), parts[i], 0, turned);
        matrix_copy(turned, parts[i]);
    }
    return true;
}

/* -1/2 tr(T C^-1 T' U diag(alpha) U') */
static double observed_term(relevance prior, matrix U, matrix T, matrix basis_slope,
                            matrix root_slope, relevance_scratch work) {
    const size_t K = U.rows;
    const matrix L = mat(prior.column_root, K, K);
    const matrix weighed = weigh_columns(U, prior.row_precision, work.observed);
    const matrix first = mat(work.squares[0], K, K), second = mat(work.squares[1], K, K);
    matrix_copy(T, first); /* T C^-1 */
    matrix_triangular_solve(FROM_RIGHT, transposed(L), first);
    matrix_triangular_solve(FROM_RIGHT, L, first);
    matrix_multiply(1, weighed, transposed(U), 0, second);
    matrix_multiply(-1, second, first, 1, root_slope);
    matrix_triangular_multiply(FROM_RIGHT, transposed(T), first);
    matrix_multiply(-1, first, weighed, 1, basis_slope);
    return -vector_dot(first.at, second.at, K * K) / 2;
}

/* -1/2 tr(G' C^-1 G diag(alpha)), with G = T^-1 B */
static double hidden_term(relevance prior, const network *net, matrix T, matrix coupling_slope,
                          matrix root_slope, relevance_scratch work) {
    const size_t K = net->factors;
    const matrix L = mat(prior.column_root, K, K);
    const matrix G = whiten(T, network_coupling(net), work.hidden);
    const matrix force = weigh_columns(G, prior.row_precision + net->units, work.squares[0]);
    matrix_triangular_solve(FROM_LEFT, L, force);
    matrix_triangular_solve(FROM_LEFT, transposed(L), force);
    const double value = -vector_dot(force.at, G.at, K * net->hidden) / 2;
    matrix_triangular_solve(FROM_LEFT, transposed(T), force);
    matrix_add(-1, force, coupling_slope);
    matrix_multiply(1, force, transposed(G), 1, root_slope);
    return value;
}

/* (m - K)/2 log|A1'A1|, the volume of all A1 of one shape. Without it the mode shrinks each column
 * with the force of m rows, which a few observations of many units cannot resist. */
static double volume_term(matrix U, matrix T, matrix basis_slope, matrix root_slope,
                          relevance_scratch work) {
    const size_t K = U.rows;
    const double power = (double)(U.columns - K);
    const matrix root = mat(work.squares[0], K, K), inverse = mat(work.squares[1], K, K);
    matrix_multiply(1, U, transposed(U), 0, root);
    if (!matrix_cholesky(root))
        return NAN;
    double half_log_det = matrix_log_trace(root);
    matrix_triangular_invert(root);
    matrix_multiply(1, transposed(root), root, 0, inverse);
    matrix_multiply(power, inverse, U, 1, basis_slope);
    for (size_t k = 0; k < K; k++) {
        half_log_det += log(fabs(T.at[k * K + k]));
        root_slope.at[k * K + k] += power / T.at[k * K + k];
    }
    return power * half_log_det;
}

double relevance_log_prior(relevance prior, const network *net, matrix T, network *slope,
                           matrix root_slope, relevance_scratch work) {
    const matrix U = network_basis(net);
    double value = observed_term(prior, U, T, network_basis(slope), root_slope, work);
    value += hidden_term(prior, net, T, network_coupling(slope), root_slope, work);
    return value + volume_term(U, T, network_basis(slope), root_slope, work);
}
