/* With w = L^-1 psi and V = L^-1 C L^-T, the bound is constant + pull . w + w'Hw + tr(HV) - KL. */
#include "models/gp/row_bound.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/stages.h"

row_bounds row_bounds_create(posterior *fit, pool *memory) {
    const size_t M = fit->points, Q = fit->dims, lanes = fit->kernels->tile;
    return (row_bounds){.fit = fit,
                        .lanes = lanes,
                        .constant = pool_doubles(memory, lanes, 1),
                        .pull = pool_doubles(memory, lanes, M),
                        .H = pool_doubles(memory, lanes, M * M),
                        .of_pairs = pool_doubles(memory, pair_count(M), lanes),
                        .x = pool_doubles(memory, lanes, 2 * Q),
                        .value = pool_doubles(memory, lanes, 1),
                        .gradient = pool_doubles(memory, lanes, 2 * Q),
                        .point = pool_doubles(memory, lanes, 2 * Q),
                        .W = pool_doubles(memory, M, lanes),
                        .w = pool_doubles(memory, lanes, M),
                        .of_w = pool_doubles(memory, lanes, M),
                        .of_mean = pool_doubles(memory, Q, lanes),
                        .of_t = pool_doubles(memory, Q, lanes),
                        .of_inducing = pool_doubles(memory, M, Q),
                        .picked = pool_doubles(memory, fit->columns, M),
                        .square = pool_doubles(memory, M, M),
                        .counts = pool_doubles(memory, fit->patterns, 1)};
}

/* H = sum_d gamma / 2 (I - B^-1) - beta / 2 a a'  and  pull = beta sum_d y a, over observed d. */
void row_bounds_set(row_bounds *bounds, size_t lane, const double *y) {
    const posterior *fit = bounds->fit;
    const size_t M = fit->points, G = fit->patterns;
    const double beta = 1 / fit->at.noise, gamma = fit->at.signal * beta;
    const matrix H = mat(bounds->H + lane * M * M, M, M), slopes = mat(bounds->square, M, M);
    double *pull = memset(bounds->pull + lane * M, 0, M * sizeof *pull), constant = 0;
    memset(bounds->counts, 0, G * sizeof(double));
    size_t observed = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (!isnan(y[d])) {
            const double *a = fit->weights.at + d * M;
            memcpy(bounds->picked + observed++ * M, a, M * sizeof *a);
            vector_add(beta * y[d], a, M, pull);
            bounds->counts[fit->pattern[d]]++;
            constant += log_normal_density(y[d], 0, fit->at.noise) - gamma / 2;
        }
    bounds->constant[lane] = constant;
    matrix_multiply(-gamma / 2, mat(bounds->counts, 1, G), mat(fit->covariance, G, M * M), 0,
                    mat(H.at, 1, M * M));
    matrix_gram(-beta / 2, transposed(mat(bounds->picked, observed, M)), 1, H);
    matrix_mirror(H);
    matrix_add_to_diagonal(gamma / 2 * (double)observed, H);
    matrix_copy(H, slopes);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, slopes);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), slopes);
    pairs_pack_slopes(slopes.at, M, bounds->lanes, bounds->of_pairs + lane);
}

/* Sets `value` to tr(HV), w, of_w = pull + 2Hw, and the slopes in the stretched mean and t. */
static void pass_through_kernel(row_bounds *bounds) {
    posterior *fit = bounds->fit;
    const size_t M = fit->points, Q = fit->dims, lanes = bounds->lanes;
    const matrix W = mat(bounds->W, M, lanes);
    posterior_load(fit, bounds->point, bounds->point + Q, 2 * Q, lanes);
    memcpy(W.at, fit->block.psi, M * lanes * sizeof(double));
    matrix_triangular_multiply(FROM_LEFT, fit->whitener, W);
    matrix_transpose(W, mat(bounds->w, lanes, M));
    memcpy(bounds->of_w, bounds->pull, lanes * M * sizeof(double));
    for (size_t lane = 0; lane < lanes; lane++)
        matrix_multiply(2, mat(bounds->w + lane * M, 1, M), mat(bounds->H + lane * M * M, M, M), 1,
                        mat(bounds->of_w + lane * M, 1, M));
    matrix_transpose(mat(bounds->of_w, lanes, M), W);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), W);
    fit->kernels->carry_back(&fit->block, &(psi_slopes){.of_psi = W.at,
                                                        .of_pairs = bounds->of_pairs,
                                                        .per_row = true,
                                                        .mean = bounds->of_mean,
                                                        .t = bounds->of_t,
                                                        .inducing = bounds->of_inducing,
                                                        .pair_sum = bounds->value});
}

void row_bounds_evaluate(row_bounds *bounds) {
    const size_t M = bounds->fit->points, Q = bounds->fit->dims, lanes = bounds->lanes;
    for (size_t i = 0; i < lanes * 2 * Q; i++)
        bounds->point[i] = i % (2 * Q) < Q ? bounds->x[i] : exp(bounds->x[i]);
    pass_through_kernel(bounds);
    for (size_t lane = 0; lane < lanes; lane++) {
        const double *w = bounds->w + lane * M, *x = bounds->x + lane * 2 * Q;
        double *gradient = bounds->gradient + lane * 2 * Q, kl = 0;
        for (size_t q = 0; q < Q; q++) {
            const double S = bounds->point[lane * 2 * Q + Q + q];
            const double stretch = bounds->fit->at.stretch[q];
            kl += (square(x[q]) + S - x[Q + q] - 1) / 2;
            gradient[q] = bounds->of_mean[q * lanes + lane] * stretch - x[q];
            gradient[Q + q] = bounds->of_t[q * lanes + lane] * square(stretch) * S + (1 - S) / 2;
        }
        const double fitted = vector_dot(bounds->pull + lane * M, w, M) / 2 +
                              vector_dot(bounds->of_w + lane * M, w, M) / 2;
        bounds->value[lane] += bounds->constant[lane] + fitted - kl;
    }
}
