/* With w = L^-1 psi and V = L^-1 C L^-T, the expected sum of squared standard residuals is
 * -2 (constant + pull . w + w'Hw + tr(HV)). The law of the noise makes a log density of that. */
#include "models/gp/predict/row_bound.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/latents/gaussian.h"
#include "models/gp/pairs.h"

row_bounds row_bounds_create(posterior *fit, pool *memory) {
    const size_t M = fit->points, Q = fit->dims, lanes = fit->features->tile;
    const row_bounds bounds = {.fit = fit,
                               .lanes = lanes,
                               .constant = pool_doubles(memory, lanes, 1),
                               .height = pool_doubles(memory, lanes, 1),
                               .cells = pool_doubles(memory, lanes, 1),
                               .pull = pool_doubles(memory, lanes, M),
                               .H = pool_doubles(memory, lanes, M * M),
                               .of_pairs = pool_doubles(memory, pair_count(M), lanes),
                               .x = pool_doubles(memory, lanes, 2 * Q),
                               .value = pool_doubles(memory, lanes, 1),
                               .gradient = pool_doubles(memory, lanes, 2 * Q),
                               .priors = pool_take(memory, lanes * Q, sizeof(row_prior)),
                               .covariates = pool_doubles(memory, lanes, fit->features->known),
                               .mean = pool_doubles(memory, lanes, Q),
                               .var = pool_doubles(memory, lanes, Q),
                               .ones = pool_doubles(memory, Q, 1),
                               .W = pool_doubles(memory, M, lanes),
                               .w = pool_doubles(memory, lanes, M),
                               .of_w = pool_doubles(memory, lanes, M),
                               .picked = pool_doubles(memory, fit->columns, M),
                               .square = pool_doubles(memory, M, M),
                               .half_gamma = pool_doubles(memory, fit->columns, 1)};
    for (size_t q = 0; bounds.ones && q < Q; q++)
        bounds.ones[q] = 1;
    return bounds;
}

/* H = sum_d gamma / 2 (I - B^-1) - beta / 2 a a'  and  pull = beta sum_d y a, over observed d. */
void row_bounds_set(row_bounds *bounds, size_t lane, row_moments row, const double *y,
                    double known_squares, const double *noise_var) {
    const posterior *fit = bounds->fit;
    const size_t M = fit->points;
    const matrix H = mat(bounds->H + lane * M * M, M, M), slopes = mat(bounds->square, M, M);
    double *pull = memset(bounds->pull + lane * M, 0, M * sizeof *pull), constant = 0, height = 0;
    size_t observed = 0;
    for (size_t q = 0; q < fit->dims; q++)
        bounds->priors[lane * fit->dims + q] = guide_prior(&fit->guided, row.given, q);
    for (size_t j = 0; j < fit->features->known; j++)
        bounds->covariates[lane * fit->features->known + j] = row.covariates[j];
    for (size_t d = 0; d < fit->columns; d++) {
        const double beta = 1 / noise_var[d];
        bounds->half_gamma[d] = isnan(y[d]) ? 0 : fit->signal_var[d] * beta / 2;
        if (isnan(y[d]))
            continue;
        const matrix a = matrix_rows(fit->weights, d, 1);
        matrix_copy_scaled(sqrt(beta), a, mat(bounds->picked + observed++ * M, 1, M));
        vector_add(beta * y[d], a.at, M, pull);
        constant -= beta * square(y[d]) / 2 + bounds->half_gamma[d] * (1 + known_squares);
        height += log_normal_density(0, 0, noise_var[d]);
    }
    bounds->constant[lane] = constant;
    bounds->cells[lane] = (double)observed;
    bounds->height[lane] = height + law_height(&fit->law, (double)observed);
    shrinkage_sum(&fit->shrunk, bounds->half_gamma, slopes, H);
    matrix_gram(-0.5, transposed(mat(bounds->picked, observed, M)), 1, H);
    matrix_mirror(H);
    matrix_copy(H, slopes);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, slopes);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), slopes);
    pairs_pack_slopes(slopes, bounds->lanes, bounds->of_pairs + lane);
}

/* Sets w, of_w = pull + 2Hw, `value` to tr(HV), and `gradient` to the slopes in mu and S. */
static void pass_through_covariance(row_bounds *bounds) {
    posterior *fit = bounds->fit;
    covariance *features = fit->features;
    const size_t M = fit->points, Q = fit->dims, lanes = bounds->lanes;
    const matrix W = mat(bounds->W, M, lanes);
    const matrix psi = features->kind->expect(features,
                                              (row_moments){.mean = bounds->mean,
                                                            .var = bounds->var,
                                                            .mean_stride = Q,
                                                            .var_stride = Q,
                                                            .covariates = bounds->covariates,
                                                            .covariate_stride = features->known},
                                              lanes);
    memcpy(W.at, psi.at, M * lanes * sizeof(double));
    matrix_triangular_multiply(FROM_LEFT, fit->whitener, W);
    matrix_transpose(W, mat(bounds->w, lanes, M));
    memcpy(bounds->of_w, bounds->pull, lanes * M * sizeof(double));
    for (size_t lane = 0; lane < lanes; lane++)
        matrix_multiply(2, mat(bounds->w + lane * M, 1, M), mat(bounds->H + lane * M * M, M, M), 1,
                        mat(bounds->of_w + lane * M, 1, M));
    matrix_transpose(mat(bounds->of_w, lanes, M), W);
    matrix_triangular_multiply(FROM_LEFT, transposed(fit->whitener), W);
    memset(bounds->gradient, 0, lanes * 2 * Q * sizeof(double));
    features->kind->carry_back(
        features, (feature_slopes){W.at, bounds->of_pairs, true, bounds->value},
        (row_slopes){bounds->gradient, bounds->gradient + Q, 2 * Q, bounds->ones});
}

void row_bounds_evaluate(row_bounds *bounds) {
    const size_t M = bounds->fit->points, Q = bounds->fit->dims, lanes = bounds->lanes;
    for (size_t lane = 0; lane < lanes; lane++)
        for (size_t q = 0, i = lane * Q; q < Q; q++, i++) {
            const row_prior own = bounds->priors[i];
            bounds->mean[i] = own.centre + own.sd * bounds->x[lane * 2 * Q + q];
            bounds->var[i] = square(own.sd) * exp(bounds->x[lane * 2 * Q + Q + q]);
        }
    pass_through_covariance(bounds);
    const noise_law *law = &bounds->fit->law;
    for (size_t lane = 0; lane < lanes; lane++) {
        const double *w = bounds->w + lane * M, *mean = bounds->x + lane * 2 * Q,
                     *log_var = mean + Q;
        double *gradient = bounds->gradient + lane * 2 * Q, kl = 0;
        const double fitted = vector_dot(bounds->pull + lane * M, w, M) / 2 +
                              vector_dot(bounds->of_w + lane * M, w, M) / 2;
        const double squares = -2 * (bounds->constant[lane] + fitted + bounds->value[lane]),
                     weight = law_weight(law, bounds->cells[lane], squares);
        for (size_t q = 0; q < Q; q++) {
            const double S = exp(log_var[q]), sd = bounds->priors[lane * Q + q].sd;
            const gaussian_slopes slopes = gaussian_less_kl(
                weight * sd * gradient[q], weight * square(sd) * gradient[Q + q], mean[q], S, 1);
            kl += gaussian_kl(1, square(mean[q]) + S, -log_var[q]);
            gradient[q] = slopes.of_mean;
            gradient[Q + q] = slopes.of_log_var;
        }
        bounds->value[lane] =
            bounds->height[lane] - law_fall(law, bounds->cells[lane], squares) - kl;
    }
}
