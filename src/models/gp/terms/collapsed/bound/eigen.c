/* With Phi = U' diag(lambda) U, every column's B = I + gamma Phi is diagonal in U, so one
 * decomposition serves all of a pattern's columns (docs/methods/noise.md, eq. 1 and 2). */
#include "base/numbers.h"
#include "models/gp/terms/collapsed/bound/solver.h"

/* Of B, which has none below 1 but by rounding. Near 0 the value would rise without limit, and the
 * optimiser would seek that out. */
#define LEAST_EIGENVALUE 0.5

static double gamma_of(const pattern_problem *given, size_t d) {
    return given->signal_var[d] / given->noise_var[d];
}

/* Takes column d's e = U c, and leaves U a in its place. `nystrom_var` is psi0 - tr Phi. */
static double solve_column(const pattern_problem *given, size_t d, double nystrom_var,
                           const pattern_solution *found, level_gradient *grad) {
    const size_t M = given->phi.rows;
    const double beta = 1 / given->noise_var[d], gamma = gamma_of(given, d);
    const double *lambda = found->of_phi.values;
    double *e = found->local_weights.at + d * M;
    double log_det = 0, freedom = 0, unexplained = given->squares[d], penalty = 0;
    for (size_t m = 0; m < M; m++) {
        const double shrunk = e[m] / (1 + gamma * lambda[m]);
        log_det += log1p(gamma * lambda[m]) / 2;
        freedom += gamma * lambda[m] / (1 + gamma * lambda[m]);
        unexplained -= gamma * shrunk * e[m];
        penalty += gamma * square(shrunk);
        e[m] = gamma * shrunk;
    }
    const double constant = given->inliers[d] * (log(beta) - LOG_TWO_PI) / 2,
                 misfit = beta * unexplained / 2, trace = gamma * nystrom_var / 2;
    found->residual[d] = unexplained - penalty;
    grad->grad_log_gamma += (beta * penalty - freedom) / 2 - trace;
    grad->grad_log_beta += given->inliers[d] / 2 - misfit;
    grad->freedom += freedom;
    return constant - log_det - misfit - trace;
}

/* local_weights = A U, for a local A and perhaps the transpose of U. */
static void turn(matrix A, matrix U, const pattern_solution *found) {
    matrix_distribute(A, found->scaled);
    matrix_multiply(1, found->scaled, U, 0, found->weights);
    matrix_collect(found->weights, found->local_weights);
}

static bool solve(const pattern_problem *given, matrix scratch, const pattern_solution *found,
                  double *value, level_gradient *grad) {
    const double nystrom_var = given->psi0 - matrix_trace(given->phi);
    matrix_copy(given->phi, scratch);
    if (!spectrum_find(&found->of_phi, scratch))
        return false;
    for (size_t d = 0; d < given->group->columns; d++)
        if (!(1 + gamma_of(given, d) * found->of_phi.values[0] > LEAST_EIGENVALUE))
            return false;
    turn(given->cross, transposed(found->of_phi.vectors), found);
    for (size_t d = 0; d < given->group->columns; d++)
        *value += solve_column(given, d, nystrom_var, found, &grad[d]);
    turn(found->local_weights, found->of_phi.vectors, found);
    return true;
}

/* sum += sum_d share_d (gamma_d (I - B_d^-1) - beta_d a_d a_d') / 2, where a column's share is
 * 1 / gamma_d if `over_gamma`, else 1. */
static void add_columns(const pattern_problem *given, const pattern_solution *found,
                        bool over_gamma, matrix sum) {
    const size_t M = given->phi.rows, columns = given->group->columns;
    const matrix U = found->of_phi.vectors, scaled_U = found->inverse;
    const double *lambda = found->of_phi.values;
    double *factors = found->factors;
    matrix_zero(mat(factors, 1, M));
    for (size_t d = 0; d < columns; d++) {
        const double gamma = gamma_of(given, d), share = over_gamma ? 1 : gamma;
        for (size_t m = 0; m < M; m++)
            factors[m] += share * gamma * lambda[m] / (1 + gamma * lambda[m]);
    }
    matrix_copy_scaled_rows(factors, U, scaled_U);
    matrix_multiply(0.5, transposed(U), scaled_U, 1, sum);
    for (size_t d = 0; d < columns; d++)
        factors[d] = 1 / (over_gamma ? given->signal_var : given->noise_var)[d];
    matrix_copy_scaled_rows(factors, found->weights, found->scaled);
    matrix_multiply(-0.5, transposed(found->weights), found->scaled, 1, sum);
}

/* H = sum_d H_d        L' dF/dK L = sum_d H_d / gamma_d - gamma_d / 2 Phi */
static void differentiate(const pattern_problem *given, const pattern_solution *found, matrix H,
                          matrix grad_cross, matrix grad_whitened_K) {
    matrix_zero(H);
    add_columns(given, found, false, H);
    add_columns(given, found, true, grad_whitened_K);
    double gammas = 0;
    for (size_t d = 0; d < given->group->columns; d++) {
        gammas += gamma_of(given, d);
        found->factors[d] = 1 / given->noise_var[d];
    }
    matrix_add(-gammas / 2, given->phi, grad_whitened_K);
    matrix_copy_scaled_rows(found->factors, found->local_weights, grad_cross);
}

static void invert(const pattern_problem *given, matrix scratch, const pattern_solution *found) {
    double gamma = 0;
    for (size_t d = 0; d < given->group->columns; d++)
        gamma = fmax(gamma, gamma_of(given, d));
    for (size_t m = 0; m < given->phi.rows; m++)
        found->factors[m] = 1 / (1 + gamma * found->of_phi.values[m]);
    matrix_copy_scaled_rows(found->factors, found->of_phi.vectors, scratch);
    matrix_multiply(1, transposed(found->of_phi.vectors), scratch, 0, found->inverse);
}

const pattern_solver EIGEN_SOLVER = {solve, differentiate, invert};
