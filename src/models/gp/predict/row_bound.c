/* With w = L^-1 psi and V = L^-1 C L^-T, the expected sum of squared standard residuals is
 * -2 (constant + pull . w + w'Hw + tr(HV)). The law of the noise makes a log density of that. */
#include "models/gp/predict/row_bound.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/covariance/pairs.h"

row_bounds row_bounds_create(posterior *fit, bool rows_are_alike, pool *memory) {
    const size_t M = fit->points, Q = fit->dims,
                 lanes = rows_are_alike ? POSTERIOR_LANES : fit->features->tile,
                 kinds = rows_are_alike ? 1 : lanes;
    const row_bounds bounds = {.fit = fit,
                               .lanes = lanes,
                               .kinds = kinds,
                               .constant = pool_doubles(memory, lanes, 1),
                               .log_normaliser = pool_doubles(memory, lanes, 1),
                               .entries = pool_doubles(memory, lanes, 1),
                               .natural_mean = pool_doubles(memory, lanes, M),
                               .H = pool_doubles(memory, kinds, M * M),
                               .grad_pairs = pool_doubles(memory, pair_count(M), kinds),
                               .half_gamma = pool_doubles(memory, kinds, fit->columns),
                               .covariates = pool_doubles(memory, lanes, fit->features->known),
                               .tempering = pool_doubles(memory, lanes, 1),
                               .weight = pool_doubles(memory, lanes, 1),
                               .trace = pool_doubles(memory, lanes, 1),
                               .gradient = pool_doubles(memory, lanes, 2 * Q),
                               .ones = pool_doubles(memory, Q, 1),
                               .W = pool_doubles(memory, M, lanes),
                               .w = pool_doubles(memory, lanes, M),
                               .grad_w = pool_doubles(memory, lanes, M),
                               .picked = pool_doubles(memory, fit->columns, M),
                               .square = pool_doubles(memory, M, M)};
    for (size_t q = 0; bounds.ones && q < Q; q++)
        bounds.ones[q] = 1;
    return bounds;
}

/* H = sum_d gamma / 2 (I - B^-1) - beta / 2 a a', over observed d. */
static void find_H(row_bounds *bounds, size_t lane, const double *noise_var) {
    const posterior *fit = bounds->fit;
    const size_t M = fit->points;
    const double *half_gamma = bounds->half_gamma + lane * fit->columns;
    const matrix H = mat(bounds->H + lane * M * M, M, M), grad = mat(bounds->square, M, M);
    size_t observed = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (half_gamma[d] > 0)
            matrix_copy_scaled(sqrt(1 / noise_var[d]), matrix_rows(fit->weights, d, 1),
                               mat(bounds->picked + observed++ * M, 1, M));
    shrinkage_sum(&fit->shrunk, half_gamma, grad, H);
    matrix_gram(-0.5, transposed(mat(bounds->picked, observed, M)), 1, H);
    matrix_mirror(H);
    matrix_copy(H, grad);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, grad);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), grad);
    pairs_pack_gradient(grad, bounds->kinds, bounds->grad_pairs + lane);
}

/* pull = beta sum_d y a. A row with the gaps of the lane's last one has its H too. */
void row_bounds_set(row_bounds *bounds, size_t lane, row_moments row, const double *y,
                    double known_squares, const double *noise_var) {
    const posterior *fit = bounds->fit;
    const size_t M = fit->points;
    double *natural_mean = memset(bounds->natural_mean + lane * M, 0, M * sizeof *natural_mean),
           constant = 0, log_normaliser = 0,
           *half_gamma = bounds->half_gamma + lane % bounds->kinds * fit->columns, observed = 0;
    bool is_new = false;
    for (size_t j = 0; j < fit->features->known; j++)
        bounds->covariates[lane * fit->features->known + j] = row.covariates[j];
    for (size_t d = 0; d < fit->columns; d++) {
        const double beta = 1 / noise_var[d], before = half_gamma[d];
        half_gamma[d] = isnan(y[d]) ? 0 : fit->signal_var[d] * beta / 2;
        is_new |= half_gamma[d] != before;
        if (isnan(y[d]))
            continue;
        observed++;
        vector_add(beta * y[d], matrix_rows(fit->weights, d, 1).at, M, natural_mean);
        constant -= beta * square(y[d]) / 2 + half_gamma[d] * (1 + known_squares);
        log_normaliser += log_normal_density(0, 0, noise_var[d]);
    }
    bounds->constant[lane] = constant;
    bounds->entries[lane] = observed;
    bounds->tempering[lane] = 1;
    bounds->log_normaliser[lane] =
        log_normaliser + contaminated_t_log_normaliser(&fit->likelihood, observed);
    if (is_new)
        find_H(bounds, lane % bounds->kinds, noise_var);
}

/* Sets w, grad_w = pull + 2Hw, `trace` to tr(HV), and `gradient` to the slopes in mu and S. */
static void pass_through_covariance(row_bounds *bounds, const row_lanes *rows) {
    posterior *fit = bounds->fit;
    covariance *features = fit->features;
    const size_t M = fit->points, Q = fit->dims, lanes = bounds->lanes;
    const matrix W = mat(bounds->W, M, lanes);
    const matrix psi = features->kind->expect(features,
                                              (row_moments){.mean = rows->mean,
                                                            .var = rows->var,
                                                            .mean_stride = Q,
                                                            .var_stride = Q,
                                                            .covariates = bounds->covariates,
                                                            .covariate_stride = features->known},
                                              lanes);
    memcpy(W.at, psi.at, M * lanes * sizeof(double));
    matrix_triangular_multiply(FROM_LEFT, fit->whitener, W);
    matrix_transpose(W, mat(bounds->w, lanes, M));
    memcpy(bounds->grad_w, bounds->natural_mean, lanes * M * sizeof(double));
    for (size_t kind = 0, rows_of_kind = lanes / bounds->kinds; kind < bounds->kinds; kind++)
        matrix_multiply(2, mat(bounds->w + kind * M, rows_of_kind, M),
                        mat(bounds->H + kind * M * M, M, M), 1,
                        mat(bounds->grad_w + kind * M, rows_of_kind, M));
    matrix_transpose(mat(bounds->grad_w, lanes, M), W);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), W);
    memset(bounds->gradient, 0, lanes * 2 * Q * sizeof(double));
    features->kind->backward(
        features, (feature_gradient){W.at, bounds->grad_pairs, bounds->kinds > 1, bounds->trace},
        (row_gradient){bounds->gradient, bounds->gradient + Q, 2 * Q, 2 * Q, bounds->ones});
}

void row_bounds_add(row_bounds *bounds, const row_lanes *rows) {
    const size_t M = bounds->fit->points, length = 2 * bounds->fit->dims, lanes = bounds->lanes;
    const contaminated_t *likelihood = &bounds->fit->likelihood;
    if (vector_sum(bounds->entries, lanes) == 0)
        return;
    pass_through_covariance(bounds, rows);
    for (size_t lane = 0; lane < lanes; lane++) {
        const double *w = bounds->w + lane * M;
        const double fitted = vector_dot(bounds->natural_mean + lane * M, w, M) / 2 +
                              vector_dot(bounds->grad_w + lane * M, w, M) / 2;
        const double squares = -2 * (bounds->constant[lane] + fitted + bounds->trace[lane]);
        bounds->weight[lane] = bounds->tempering[lane] *
                               contaminated_t_weight(likelihood, bounds->entries[lane], squares);
        vector_add(bounds->weight[lane], bounds->gradient + lane * length, length,
                   rows->gradient + lane * length);
        rows->value[lane] += bounds->tempering[lane] *
                             (bounds->log_normaliser[lane] -
                              contaminated_t_penalty(likelihood, bounds->entries[lane], squares));
    }
}
