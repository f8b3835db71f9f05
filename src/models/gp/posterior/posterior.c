#include "models/gp/posterior/posterior.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/lanes.h"
#include "models/gp/covariance/covariates.h"
#include "models/gp/covariance/pairs.h"

#define LEAST_DEPTH_SD 0.1 /* the fit's rows may all have had one depth */

matrix posterior_known_features(posterior *fit, const double *covariates) {
    const row_moments row = {.mean = bundle_doubles(fit->stored, "params/inducing"),
                             .covariates = covariates};
    return fit->features->kind->expect(fit->features, row, 1);
}

/* Of row n in a block of features. */
static double known_squares(const posterior *fit, matrix W, size_t n) {
    double sum = 0;
    for (size_t m = W.rows - fit->features->known; m < W.rows; m++)
        sum += square(W.at[m * W.stride + n]);
    return sum;
}

/* Turns row n of a block from w into u. Gives the part of its variance that is not
 * -u' (I - B^-1) u, over the signal's: k(x, x) - w . w + u . u. */
static double centre_features(const posterior *fit, matrix W, size_t n) {
    double prior_var = 1 + known_squares(fit, W, n);
    for (size_t m = 0; fit->feature_mean && m < W.rows; m++) {
        double *w = W.at + m * W.stride + n;
        prior_var -= fit->feature_mean[m] * (2 * *w - fit->feature_mean[m]);
        *w -= fit->feature_mean[m];
    }
    return prior_var;
}

/* var [D] comes with u' (I - B^-1) u. */
static void finish_variances(const posterior *fit, row_moments row, double prior_var, double *var) {
    const double unseen = covariates_unseen_var(fit->stored, row.covariates),
                 has_noise = posterior_is_gaussian(fit);
    for (size_t d = 0; d < fit->columns; d++)
        var[d] = has_noise * fit->noise_var[d] +
                 fit->signal_var[d] * (fmax(0, prior_var - var[d]) + unseen);
}

void posterior_known_effect(posterior *fit, row_moments row, double *effect) {
    const size_t F = fit->points - fit->features->known;
    memcpy(effect, fit->usual_effect, fit->columns * sizeof *effect);
    if (F == fit->points)
        return;
    known_features_take(&fit->known, posterior_known_features(fit, row.covariates), 0);
    for (size_t d = 0; d < fit->columns; d++)
        effect[d] += known_features_dot(&fit->known, fit->weights.at + d * fit->points + F);
}

/* v = k(x, x) - feature_mean . (2 u + feature_mean) - u' (I - B^-1) u, over all the features. */
double posterior_sum_variances(posterior *fit, const double *covariates, const double *factor,
                               double *linear) {
    const size_t M = fit->points, F = M - fit->features->known;
    const double sum = vector_sum(factor, fit->columns);
    const matrix w =
        F < M ? posterior_known_features(fit, covariates) : mat(fit->feature_tangent, M, 1);
    for (size_t m = 0; m < F; m++) /* so that u is 0 there */
        w.at[m * w.stride] = fit->feature_mean ? fit->feature_mean[m] : 0;
    const double prior_var = centre_features(fit, w, 0),
                 removed = shrinkage_sum_known(&fit->shrunk, factor, w, linear);
    if (fit->feature_mean)
        vector_add(2 * sum, fit->feature_mean, F, linear);
    return removed - sum * prior_var;
}

void posterior_describe_row(posterior *fit, row_moments row, double log_depth, observed_row out) {
    const double unseen = covariates_unseen_var(fit->stored, row.covariates);
    posterior_known_effect(fit, row, out.known);
    if (posterior_is_gaussian(fit)) {
        for (size_t d = 0; d < fit->columns; d++)
            out.parameter[d] = 1 / (fit->noise_var[d] + fit->signal_var[d] * unseen);
        return;
    }
    memcpy(out.parameter, fit->parameter, fit->columns * sizeof(double));
    for (size_t d = 0; d < fit->columns; d++)
        out.known[d] += fit->offset[d] + log_depth;
}

double posterior_guess_depth(const posterior *fit, held_entries row) {
    const double centre = fit->depth_prior[0];
    double total = 0,
           usual = row.count < fit->columns ? vector_sum(fit->column_mean, fit->columns) : 0;
    for (size_t i = 0; i < row.count; i++)
        if (!isnan(row.values[i])) {
            total += row.values[i];
            usual += row.count < fit->columns ? 0 : fit->column_mean[i];
        }
    return centre + log((total + LEAST_TOTAL) / (usual * exp(centre) + LEAST_TOTAL));
}

row_prior posterior_depth_prior(const posterior *fit, double guess) {
    const double centre = fit->depth_prior[0] - guess;
    return (row_prior){centre, fmax(fmax(sqrt(fit->depth_prior[1]), LEAST_DEPTH_SD), fabs(centre))};
}

/* Of one block of rows, at their means. */
static matrix whitened_features(posterior *fit, row_moments points, size_t count) {
    points.var = NULL;
    const matrix W = fit->features->kind->expect(fit->features, points, count);
    const matrix whitener = posterior_free_whitener(fit);
    const matrix part = matrix_rows(W, 0, whitener.rows);
    lanes_triangular_multiply(fit->simd, whitener, part, part);
    return W;
}

/* Gives those features. */
static matrix find_means(posterior *fit, row_moments points, matrix means) {
    const matrix W = whitened_features(fit, points, means.rows);
    matrix_multiply(1, transposed(W), transposed(fit->weights), 0, means);
    return W;
}

void posterior_add_departure(posterior *fit, row_moments row, size_t batch, double *mean) {
    const matrix w = whitened_features(fit, row, 1), delta = batch_departure(&fit->batches, batch);
    double *u = fit->feature_tangent;
    for (size_t m = 0; m < w.rows; m++)
        u[m] = w.at[m * w.stride] - fit->batches.mean[m];
    u[w.rows] = fit->batches.constant;
    matrix_multiply(1, delta, mat(u, delta.columns, 1), 1, mat(mean, delta.rows, 1));
}

void posterior_at_points(posterior *fit, row_moments points, size_t count, double *mean,
                         double *var) {
    const size_t D = fit->columns;
    for (size_t first = 0; first < count; first += POSTERIOR_LANES) {
        const size_t rows = min_size(POSTERIOR_LANES, count - first);
        const matrix W =
            find_means(fit, row_moments_from(points, first), mat(mean + first * D, rows, D));
        double prior_var[POSTERIOR_LANES];
        for (size_t n = 0; n < rows; n++)
            prior_var[n] = centre_features(fit, W, n);
        shrinkage_at_points(&fit->shrunk, W, var + first * D);
        departure_variance_at_points(&fit->departure, W, prior_var, var + first * D);
        for (size_t n = 0; n < rows; n++)
            finish_variances(fit, row_moments_from(points, first + n), prior_var[n],
                             var + (first + n) * D);
    }
}

void posterior_over_points(posterior *fit, row_moments points, matrix means, double *var,
                           double *scratch) {
    const matrix V = mat(scratch, fit->points, fit->points);
    const double share = 1 / (double)means.rows;
    double prior_var = 0;
    for (size_t first = 0; first < means.rows; first += POSTERIOR_LANES) {
        const size_t count = min_size(POSTERIOR_LANES, means.rows - first);
        const matrix W =
            find_means(fit, row_moments_from(points, first), matrix_rows(means, first, count));
        for (size_t n = 0; n < count; n++)
            prior_var += share * centre_features(fit, W, n);
        matrix_multiply(share, W, transposed(W), first > 0, V);
    }
    shrinkage_on_average(&fit->shrunk, V, var);
    departure_variance_on_average(&fit->departure, V, prior_var, var);
    finish_variances(fit, points, prior_var, var);
}

void posterior_means(posterior *fit, row_moments points, matrix means) {
    for (size_t first = 0; first < means.rows; first += POSTERIOR_LANES)
        find_means(fit, row_moments_from(points, first),
                   matrix_rows(means, first, min_size(POSTERIOR_LANES, means.rows - first)));
}

/* With V = L^-1 C L^-T the covariance of w, the variance gains a' V a, and w w' becomes w w' + V.
 */
bool posterior_averaged(posterior *fit, row_moments row, double *mean, double *var) {
    const size_t M = fit->points, D = fit->columns;
    pool memory = {0};
    double *pairs = pool_doubles(&memory, pair_count(M), 1);
    const matrix V = mat(pool_doubles(&memory, M, M), M, M),
                 spread = mat(pool_doubles(&memory, D, M), D, M);
    const bool possible = !memory.failed;
    if (possible) {
        const matrix w = fit->features->kind->expect(fit->features, row, 1);
        fit->features->psi_statistics->add_pair_sums(fit->features, pairs);
        pairs_unpack(pairs, V);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, V);
        matrix_triangular_multiply(FROM_RIGHT, transposed(fit->whitener), V);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, w);
        matrix_multiply(1, fit->weights, w, 0, mat(mean, D, 1));
        matrix_multiply(1, fit->weights, V, 0, spread);
        const double prior_var = centre_features(fit, w, 0);
        matrix_multiply(1, w, transposed(w), 1, V);
        shrinkage_on_average(&fit->shrunk, V, var);
        departure_variance_on_average(&fit->departure, V, prior_var, var);
        finish_variances(fit, row, prior_var, var);
        for (size_t d = 0; d < D; d++)
            var[d] += fmax(0, vector_dot(spread.at + d * M, fit->weights.at + d * M, M));
    }
    pool_free(&memory);
    return possible;
}

void posterior_tangent(posterior *fit, matrix by_feature, const double *point, double *plane) {
    const matrix T = mat(fit->feature_tangent, fit->points, 1 + fit->dims);
    fit->features->kind->tangent_at(fit->features, point, T);
    lanes_multiply(fit->simd, 1, transposed(matrix_rows(T, 0, by_feature.rows)), by_feature,
                   mat(plane, T.columns, by_feature.columns));
}

double posterior_nystrom_var(posterior *fit, const double *point) {
    const matrix w = fit->features->kind->expect(fit->features, (row_moments){.mean = point}, 1);
    matrix_triangular_multiply(FROM_LEFT, fit->whitener, w);
    double left = 1, gammas = 0;
    for (size_t m = 0; m < w.rows; m++)
        left -= square(w.at[m * w.stride]);
    for (size_t d = 0; d < fit->columns; d++)
        gammas += fit->signal_var[d] / fit->noise_var[d];
    return left * gammas / (double)fit->columns;
}

size_t posterior_scale_row(const posterior *fit, const table *data, size_t row, double *y) {
    size_t observed = 0;
    table_load_row(data, row, y);
    if (posterior_is_gaussian(fit))
        for (size_t d = 0; d < fit->columns; d++)
            y[d] = (y[d] - fit->offset[d]) / fit->scale[d];
    for (size_t d = 0; d < fit->columns; d++)
        observed += isnan(y[d]) ? 0 : 1;
    return observed;
}

void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var) {
    for (size_t n = 0; n < count; n++)
        for (size_t d = 0, i = n * fit->columns; d < fit->columns; d++, i++) {
            mean[i] = fit->offset[d] + fit->scale[d] * mean[i];
            var[i] *= square(fit->scale[d]);
        }
}
