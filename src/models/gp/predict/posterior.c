#include "models/gp/predict/posterior.h"

#include "base/numbers.h"
#include "models/gp/assembly.h"
#include "models/gp/pairs.h"

static status read_patterns(const bundle *stored, posterior *fit, failure *error) {
    const array *item = bundle_find(stored, "posterior/pattern");
    for (size_t d = 0; d < fit->columns; d++) {
        const double index = item->type == ELEMENT_INTEGER
                                 ? (double)((const int64_t *)item->data)[d]
                                 : ((const double *)item->data)[d];
        if (index >= (double)fit->patterns)
            return REFUSE(error, "/posterior/pattern holds %g, but there are %zu patterns", index,
                          fit->patterns);
        fit->pattern[d] = (size_t)index;
    }
    return STATUS_OK;
}

/* The covariance alone makes up the vector here. */
static status open_covariance(const problem *job, const recipe *parts, const bundle *stored,
                              pool *memory, posterior *fit, failure *error) {
    workshop shop = {job, stored, NULL, fit->dims, fit->points, &fit->vector, &fit->buffer, memory};
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &shop.simd, error), error));
    fit->features = parts->covariance(&shop, NULL, fit->columns, POSTERIOR_LANES);
    layout_settle(&fit->vector);
    exchange_settle(&fit->buffer, memory);
    double *x = pool_doubles(memory, layout_length(&fit->vector), 1);
    TRY(comm_check_pool(job->ranks, memory, error));
    layout_read(&fit->vector, stored, x);
    fit->features->kind->adopt(fit->features, stored);
    fit->features->kind->load(fit->features, x);
    return STATUS_OK;
}

status posterior_open(const problem *job, const recipe *parts, const bundle *stored, pool *memory,
                      posterior **opened, failure *error) {
    size_t Q, M;
    TRY(assembly_stored_sizes(stored, &Q, &M, error));
    const size_t D = bundle_extent(stored, "params/offset", 0),
                 G = bundle_extent(stored, "posterior/covariance", 0);
    posterior *fit = *opened = pool_take(memory, 1, sizeof *fit);
    TRY(comm_check_pool(job->ranks, memory, error));
    *fit = (posterior){.dims = Q,
                       .points = M,
                       .columns = D,
                       .patterns = G,
                       .levels = {bundle_number(stored, "params/signal_var"),
                                  bundle_number(stored, "params/noise_var")},
                       .offset = bundle_doubles(stored, "params/offset"),
                       .scale = bundle_doubles(stored, "params/scale"),
                       .whitener = mat(bundle_doubles(stored, "posterior/whitener"), M, M),
                       .weights = mat(bundle_doubles(stored, "posterior/weights"), D, M),
                       .feature_weights = mat(pool_doubles(memory, D, M), D, M),
                       .inverse = bundle_doubles(stored, "posterior/covariance"),
                       .pattern = pool_take(memory, D, sizeof(size_t)),
                       .product = pool_doubles(memory, M, POSTERIOR_LANES),
                       .function_var = pool_doubles(memory, G, POSTERIOR_LANES),
                       .feature_slopes = pool_doubles(memory, M, Q)};
    TRY(open_covariance(job, parts, stored, memory, fit, error));
    matrix_copy(fit->weights, fit->feature_weights);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, fit->feature_weights);
    return read_patterns(stored, fit, error);
}

/* With the D M + 2 M^2 of posterior_under_prior. */
double posterior_bytes(size_t points, size_t columns, size_t patterns) {
    const double M = (double)points;
    return 8 * (2 * M * ((double)columns + M) + POSTERIOR_LANES * (2 * M + (double)patterns));
}

static matrix inverse_of(const posterior *fit, size_t g) {
    return mat(fit->inverse + g * fit->points * fit->points, fit->points, fit->points);
}

/* function_var[g, n], from the whitened block. */
static void find_variances(posterior *fit, matrix W) {
    for (size_t g = 0; g < fit->patterns; g++) {
        double *relative = fit->function_var + g * POSTERIOR_LANES;
        matrix_multiply(1, inverse_of(fit, g), W, 0,
                        mat_strided(fit->product, W.rows, W.columns, W.stride));
        for (size_t n = 0; n < W.columns; n++)
            relative[n] = 1;
        for (size_t m = 0; m < W.rows; m++)
            for (size_t n = 0, i = m * W.stride; n < W.columns; n++, i++)
                relative[n] += W.at[i] * (fit->product[i] - W.at[i]);
    }
}

void posterior_at_points(posterior *fit, const double *points, size_t count, double *mean,
                         double *var) {
    const size_t D = fit->columns;
    for (size_t first = 0; first < count; first += POSTERIOR_LANES) {
        const size_t rows = min_size(POSTERIOR_LANES, count - first);
        const row_moments known = {.mean = points + first * fit->dims, .mean_stride = fit->dims};
        const matrix W = fit->features->kind->expect(fit->features, known, rows);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, W);
        matrix_multiply(1, transposed(W), transposed(fit->weights), 0,
                        mat(mean + first * D, rows, D));
        if (!var)
            continue;
        find_variances(fit, W);
        for (size_t n = 0; n < rows; n++)
            for (size_t d = 0; d < D; d++)
                var[(first + n) * D + d] =
                    fit->levels.noise_var +
                    fit->levels.signal_var *
                        fmax(0, fit->function_var[fit->pattern[d] * POSTERIOR_LANES + n]);
    }
}

/* With V = L^-1 C L^-T the covariance of w, the variance gains a' V a + signal tr((B^-1 - I) V). */
bool posterior_under_prior(posterior *fit, double *mean, double *var) {
    const size_t M = fit->points, Q = fit->dims, D = fit->columns;
    pool memory = {0};
    double *prior = pool_doubles(&memory, 2, Q), *pairs = pool_doubles(&memory, pair_count(M), 1);
    const matrix V = mat(pool_doubles(&memory, M, M), M, M),
                 spread = mat(pool_doubles(&memory, D, M), D, M);
    const bool possible = !memory.failed;
    if (possible) {
        for (size_t q = 0; q < Q; q++)
            prior[Q + q] = 1;
        const matrix w = fit->features->kind->expect(
            fit->features, (row_moments){.mean = prior, .var = prior + Q}, 1);
        fit->features->kind->add_pair_sums(fit->features, pairs);
        pairs_unpack(pairs, V);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, V);
        matrix_triangular_multiply(FROM_RIGHT, transposed(fit->whitener), V);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, w);
        matrix_multiply(1, fit->weights, w, 0, mat(mean, D, 1));
        matrix_multiply(1, fit->weights, V, 0, spread);
        find_variances(fit, w);
        for (size_t g = 0; g < fit->patterns; g++)
            fit->function_var[g * POSTERIOR_LANES] +=
                vector_dot(inverse_of(fit, g).at, V.at, M * M) - matrix_trace(V);
        for (size_t d = 0; d < D; d++)
            var[d] = fit->levels.noise_var +
                     fit->levels.signal_var *
                         fmax(0, fit->function_var[fit->pattern[d] * POSTERIOR_LANES]) +
                     fmax(0, vector_dot(spread.at + d * M, fit->weights.at + d * M, M));
    }
    pool_free(&memory);
    return possible;
}

void posterior_slopes(posterior *fit, const double *point, double *slopes) {
    const matrix of_features = mat(fit->feature_slopes, fit->points, fit->dims);
    fit->features->kind->slopes_at(fit->features, point, of_features);
    matrix_multiply(1, fit->feature_weights, of_features, 0, mat(slopes, fit->columns, fit->dims));
}

void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var) {
    for (size_t n = 0; n < count; n++)
        for (size_t d = 0, i = n * fit->columns; d < fit->columns; d++, i++) {
            mean[i] = fit->offset[d] + fit->scale[d] * mean[i];
            var[i] *= square(fit->scale[d]);
        }
}
