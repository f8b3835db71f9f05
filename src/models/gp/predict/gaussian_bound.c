/* With w = L^-1 psi and V = L^-1 C L^-T, the expected sum of squared standardised residuals is
 * -2 (constant + natural_mean . w + w'Hw + tr(HV)) (Titsias and Lawrence 2010, section 4). The
 * likelihood, Gaussian or Student's t, makes a log density of that. M counts the inducing points
 * alone here: a row's covariates go into its constant and its natural mean. */
#include "linalg/lanes.h"
#include "models/gp/predict/row_bound.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/covariance/pairs.h"

typedef struct {
    row_bound base;
    const row_sums *sums;
    size_t lanes, kinds; /* `kinds` counts the H that it holds: one a lane, or 1 for all */
    double *constant, *natural_mean, *H; /* [lanes], [lanes, M], [kinds, M, M] */
    double *log_normaliser;              /* [lanes]: the entries' log density with no residual */
    double *grad_pairs;                  /* [pairs, kinds]: L^-T H L^-1 */
    double *half_gamma; /* [kinds, D]: 0 where it is not observed. H follows from these alone */
    double *precision, *normaliser; /* [D] each: the last seen, and their log densities at 0 */
    /* Scratch. */
    double *trace, *gradient; /* [lanes], [lanes, 2Q] */
    double *ones;             /* [Q] */
    double *W, *w, *grad_w;   /* [M + J, lanes]; [lanes, M] each */
    double *linear, *square;  /* [M], [M + J, M] */
} row_bounds;

/* H = sum_d gamma / 2 (I - B^-1) - beta / 2 a a', over observed d. */
static void find_H(row_bounds *bounds, size_t kind, observed_row entries) {
    const posterior *fit = bounds->base.fit;
    const matrix whitener = posterior_free_whitener(fit);
    const size_t M = whitener.rows;
    const matrix H = mat(bounds->H + kind * M * M, M, M), other = mat(bounds->square, M, M);
    shrinkage_sum(&fit->shrunk, bounds->half_gamma + kind * fit->columns, other.at, H);
    row_sums_gram(bounds->sums, entries, other);
    matrix_add(-0.5, other, H);
    matrix_mirror(H);
    matrix_copy(H, other);
    matrix_triangular_multiply(FROM_RIGHT, whitener, other);
    matrix_triangular_multiply(FROM_LEFT, transposed(whitener), other);
    pairs_pack_gradient(other, bounds->kinds, bounds->grad_pairs + kind);
}

/* A row with the gaps of the lane's last one has its H too. */
static void set(row_bound *base, size_t lane, const bound_row *row) {
    row_bounds *bounds = (row_bounds *)base;
    const double *y = row->entries.y, *precision = row->entries.parameter;
    posterior *fit = base->fit;
    const size_t M = bounds->sums->weights.rows, kind = lane % bounds->kinds;
    double *natural_mean = bounds->natural_mean + lane * M, log_normaliser = 0,
           *half_gamma = bounds->half_gamma + kind * fit->columns, observed = 0;
    bool is_new = false;
    for (size_t d = 0; d < fit->columns; d++) {
        const double beta = precision[d], before = half_gamma[d];
        half_gamma[d] = isnan(y[d]) ? 0 : fit->signal_var[d] * beta / 2;
        is_new |= half_gamma[d] != before;
        if (isnan(y[d]))
            continue;
        if (beta != bounds->precision[d])
            bounds->normaliser[d] = GAUSSIAN.normaliser(0, bounds->precision[d] = beta).value;
        observed++;
        log_normaliser += bounds->normaliser[d];
    }
    bounds->constant[lane] =
        posterior_sum_variances(fit, row->covariates, half_gamma, bounds->linear) -
        row_sums_cross(bounds->sums, row->entries, natural_mean) / 2;
    vector_add(1, bounds->linear, M, natural_mean);
    base->entries[lane] = observed;
    base->tempering[lane] = 1;
    bounds->log_normaliser[lane] =
        log_normaliser + contaminated_t_log_normaliser(&fit->robust, observed);
    if (is_new)
        find_H(bounds, kind, row->entries);
}

/* Sets w, grad_w = natural_mean + 2Hw, `trace` to tr(HV), and `gradient` to that in mu and S. */
static void pass_through_covariance(row_bounds *bounds, const row_lanes *rows) {
    posterior *fit = bounds->base.fit;
    covariance *features = fit->features;
    const matrix whitener = posterior_free_whitener(fit);
    const size_t M = whitener.rows, Q = fit->dims, lanes = bounds->lanes;
    const matrix W = mat(bounds->W, M, lanes);
    const matrix psi = features->kind->expect(features,
                                              (row_moments){.mean = rows->mean,
                                                            .var = rows->var,
                                                            .mean_stride = rows->dims,
                                                            .var_stride = rows->dims},
                                              lanes);
    lanes_triangular_multiply(fit->simd, whitener, matrix_rows(psi, 0, M), W);
    matrix_transpose(W, mat(bounds->w, lanes, M));
    memcpy(bounds->grad_w, bounds->natural_mean, lanes * M * sizeof(double));
    for (size_t kind = 0, rows_of_kind = lanes / bounds->kinds; kind < bounds->kinds; kind++)
        matrix_multiply(2, mat(bounds->w + kind * M, rows_of_kind, M),
                        mat(bounds->H + kind * M * M, M, M), 1,
                        mat(bounds->grad_w + kind * M, rows_of_kind, M));
    matrix_transpose(mat(bounds->grad_w, lanes, M), W);
    lanes_triangular_multiply(fit->simd, transposed(whitener), W, W);
    memset(bounds->gradient, 0, lanes * 2 * Q * sizeof(double));
    features->kind->backward(
        features, (feature_gradient){W.at, bounds->grad_pairs, bounds->kinds > 1, bounds->trace},
        (row_gradient){bounds->gradient, bounds->gradient + Q, 2 * Q, 2 * Q, bounds->ones});
}

static void add(row_bound *base, const row_lanes *rows) {
    row_bounds *bounds = (row_bounds *)base;
    const size_t M = bounds->sums->weights.rows, Q = base->fit->dims, lanes = bounds->lanes;
    const contaminated_t *robust = &base->fit->robust;
    if (vector_sum(base->entries, lanes) == 0)
        return;
    pass_through_covariance(bounds, rows);
    for (size_t lane = 0; lane < lanes; lane++) {
        const double *w = bounds->w + lane * M;
        const double fitted = vector_dot(bounds->natural_mean + lane * M, w, M) / 2 +
                              vector_dot(bounds->grad_w + lane * M, w, M) / 2;
        const double squares = -2 * (bounds->constant[lane] + fitted + bounds->trace[lane]);
        base->weight[lane] =
            base->tempering[lane] * contaminated_t_weight(robust, base->entries[lane], squares);
        for (size_t half = 2 * lane; half < 2 * lane + 2; half++)
            vector_add(base->weight[lane], bounds->gradient + half * Q, Q,
                       rows->gradient + half * rows->dims);
        rows->value[lane] +=
            base->tempering[lane] * (bounds->log_normaliser[lane] -
                                     contaminated_t_penalty(robust, base->entries[lane], squares));
    }
}

row_bound *gaussian_bound(const block_view *view, const row_lanes *rows, bool rows_are_alike,
                          pool *memory) {
    posterior *fit = view->fit;
    const size_t M = view->weights.columns, Q = fit->dims, lanes = rows->count,
                 kinds = rows_are_alike ? 1 : lanes;
    row_bounds *bounds = pool_take(memory, 1, sizeof *bounds);
    if (!bounds)
        return NULL;
    *bounds = (row_bounds){.base = row_bound_create(set, add, fit, lanes, memory),
                           .sums = view->sums,
                           .lanes = lanes,
                           .kinds = kinds,
                           .constant = pool_doubles(memory, lanes, 1),
                           .log_normaliser = pool_doubles(memory, lanes, 1),
                           .natural_mean = pool_doubles(memory, lanes, M),
                           .H = pool_doubles(memory, kinds, M * M),
                           .grad_pairs = pool_doubles(memory, pair_count(M), kinds),
                           .half_gamma = pool_doubles(memory, kinds, fit->columns),
                           .precision = pool_doubles(memory, fit->columns, 1),
                           .normaliser = pool_doubles(memory, fit->columns, 1),
                           .trace = pool_doubles(memory, lanes, 1),
                           .gradient = pool_doubles(memory, lanes, 2 * Q),
                           .ones = pool_doubles(memory, Q, 1),
                           .W = pool_doubles(memory, fit->points, lanes),
                           .w = pool_doubles(memory, lanes, M),
                           .grad_w = pool_doubles(memory, lanes, M),
                           .linear = pool_doubles(memory, M, 1),
                           .square = pool_doubles(memory, fit->points, M)};
    for (size_t q = 0; bounds->ones && q < Q; q++)
        bounds->ones[q] = 1;
    return &bounds->base;
}
