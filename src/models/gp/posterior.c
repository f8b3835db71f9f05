#include "models/gp/posterior.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/parameters.h"
#include "models/gp/stages.h"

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

status posterior_open(const problem *job, const bundle *stored, pool *memory, posterior *fit,
                      failure *error) {
    TRY(parameters_check_sizes(stored, error));
    const size_t M = bundle_extent(stored, "params/inducing", 0),
                 Q = bundle_extent(stored, "params/inducing", 1);
    const size_t D = bundle_extent(stored, "params/offset", 0),
                 G = bundle_extent(stored, "posterior/covariance", 0);
    *fit = (posterior){.dims = Q,
                       .points = M,
                       .columns = D,
                       .patterns = G,
                       .at = parameters_point(stored, NULL, memory),
                       .offset = bundle_doubles(stored, "params/offset"),
                       .scale = bundle_doubles(stored, "params/scale"),
                       .whitener = mat(bundle_doubles(stored, "posterior/whitener"), M, M),
                       .weights = mat(bundle_doubles(stored, "posterior/weights"), D, M),
                       .projected = mat(pool_doubles(memory, D, M), D, M),
                       .covariance = bundle_doubles(stored, "posterior/covariance"),
                       .pattern = pool_take(memory, D, sizeof(size_t)),
                       .mean = pool_doubles(memory, Q, POSTERIOR_LANES),
                       .t = pool_doubles(memory, Q, POSTERIOR_LANES),
                       .product = pool_doubles(memory, M, POSTERIOR_LANES),
                       .function_var = pool_doubles(memory, G, POSTERIOR_LANES),
                       .kernel_slopes = pool_doubles(memory, M, Q)};
    fit->block = (psi_block){.dims = Q,
                             .points = M,
                             .inducing = fit->at.inducing,
                             .mean = fit->mean,
                             .t = fit->t,
                             .psi = pool_doubles(memory, M, POSTERIOR_LANES),
                             .scratch = pool_doubles(memory, psi_scratch_length(Q, M), 1)};
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &fit->kernels, error), error));
    matrix_copy(fit->weights, fit->projected);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, fit->projected);
    return read_patterns(stored, fit, error);
}

/* With the D M + 2 M^2 of posterior_under_prior. */
double posterior_bytes(size_t points, size_t columns, size_t patterns) {
    const double M = (double)points;
    return 8 * (2 * M * ((double)columns + M) + POSTERIOR_LANES * (2 * M + (double)patterns));
}

void posterior_load(posterior *fit, const double *points, const double *var, size_t stride,
                    size_t count) {
    const size_t lanes = fit->block.lanes = round_up(count, fit->kernels->tile);
    fit->block.rows = count;
    for (size_t q = 0; q < fit->dims; q++)
        for (size_t n = 0; n < lanes; n++) {
            const size_t i = min_size(n, count - 1) * stride + q;
            fit->mean[q * lanes + n] = (points[i] - fit->at.centre[q]) * fit->at.stretch[q];
            fit->t[q * lanes + n] = var ? var[i] * square(fit->at.stretch[q]) : 0;
        }
    fit->kernels->expect(&fit->block);
}

static matrix covariance_of(const posterior *fit, size_t g) {
    return mat(fit->covariance + g * fit->points * fit->points, fit->points, fit->points);
}

/* function_var[g, n], from the whitened block. */
static void find_variances(posterior *fit, matrix W) {
    for (size_t g = 0; g < fit->patterns; g++) {
        double *relative = fit->function_var + g * POSTERIOR_LANES;
        matrix_multiply(1, covariance_of(fit, g), W, 0,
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
        posterior_load(fit, points + first * fit->dims, NULL, fit->dims, rows);
        const matrix W = mat_strided(fit->block.psi, fit->points, rows, fit->block.lanes);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, W);
        matrix_multiply(1, transposed(W), transposed(fit->weights), 0,
                        mat(mean + first * D, rows, D));
        if (!var)
            continue;
        find_variances(fit, W);
        for (size_t n = 0; n < rows; n++)
            for (size_t d = 0; d < D; d++)
                var[(first + n) * D + d] =
                    fit->at.noise +
                    fit->at.signal *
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
        posterior_load(fit, prior, prior + Q, 0, 1);
        fit->kernels->add_pair_sums(&fit->block, pairs);
        pairs_unpack(pairs, M, V.at);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, V);
        matrix_triangular_multiply(FROM_RIGHT, transposed(fit->whitener), V);
        const matrix w = mat_strided(fit->block.psi, M, 1, fit->block.lanes);
        matrix_triangular_multiply(FROM_LEFT, fit->whitener, w);
        matrix_multiply(1, fit->weights, w, 0, mat(mean, D, 1));
        matrix_multiply(1, fit->weights, V, 0, spread);
        find_variances(fit, w);
        for (size_t g = 0; g < fit->patterns; g++)
            fit->function_var[g * POSTERIOR_LANES] +=
                vector_dot(covariance_of(fit, g).at, V.at, M * M) - matrix_trace(V);
        for (size_t d = 0; d < D; d++)
            var[d] =
                fit->at.noise +
                fit->at.signal * fmax(0, fit->function_var[fit->pattern[d] * POSTERIOR_LANES]) +
                fmax(0, vector_dot(spread.at + d * M, fit->weights.at + d * M, M));
    }
    pool_free(&memory);
    return possible;
}

void posterior_slopes(posterior *fit, const double *point, double *slopes) {
    const size_t Q = fit->dims;
    for (size_t m = 0; m < fit->points; m++) {
        double *towards = fit->kernel_slopes + m * Q, distance = 0;
        for (size_t q = 0; q < Q; q++) {
            towards[q] =
                fit->at.inducing[m * Q + q] - (point[q] - fit->at.centre[q]) * fit->at.stretch[q];
            distance += square(towards[q]);
        }
        const double k = exp(-distance / 2);
        for (size_t q = 0; q < Q; q++)
            towards[q] *= k * fit->at.stretch[q];
    }
    matrix_multiply(1, fit->projected, mat(fit->kernel_slopes, fit->points, Q), 0,
                    mat(slopes, fit->columns, Q));
}

void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var) {
    for (size_t n = 0; n < count; n++)
        for (size_t d = 0, i = n * fit->columns; d < fit->columns; d++, i++) {
            mean[i] = fit->offset[d] + fit->scale[d] * mean[i];
            var[i] *= square(fit->scale[d]);
        }
}

status posterior_predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    enum { ROWS_A_TICK = 16 * POSTERIOR_LANES };
    const shard rows = job->inputs->rows;
    const size_t D = bundle_extent(stored, "params/offset", 0);
    double *mean = pool_doubles(&out->memory, rows.count, D),
           *var = pool_doubles(&out->memory, rows.count, D);
    posterior fit;
    TRY(comm_check_memory(job->ranks, out->memory.bytes + job->inputs->memory.bytes,
                          "this prediction", error));
    TRY(posterior_open(job, stored, &out->memory, &fit, error));
    for (size_t first = 0; first < rows.count; first += ROWS_A_TICK) {
        posterior_at_points(&fit, job->inputs->values + first * fit.dims,
                            min_size(ROWS_A_TICK, rows.count - first), mean + first * D,
                            var + first * D);
        problem_tick(job, (double)first / (double)rows.count);
    }
    posterior_restore_units(&fit, rows.count, mean, var);
    bundle_put_rows(out, "mean", mean, rows, D);
    bundle_put_rows(out, "var", var, rows, D);
    return STATUS_OK;
}

status posterior_usable_data(const problem *job, const bundle *stored, pool *memory, table *usable,
                             failure *error) {
    const table *data = job->data;
    const double *observed = bundle_doubles(stored, "posterior/observed");
    size_t unseen = 0, first = 0;
    for (size_t d = data->columns; d-- > 0;)
        if (observed[d] == 0) {
            unseen++;
            first = d;
        }
    *usable = *data;
    if (unseen == 0)
        return STATUS_OK;
    log_warning(job->log,
                "the fit saw no cell of column %s%s: new cells there are ignored, and the "
                "predictions there mean nothing",
                text_name_or_number(&data->column_names, first).text,
                unseen > 1 ? " and of others (see /posterior/observed)" : "");
    usable->values = pool_doubles(memory, data->rows.count, data->columns);
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t n = 0, i = 0; n < data->rows.count; n++)
        for (size_t d = 0; d < data->columns; d++, i++)
            usable->values[i] = observed[d] == 0 ? NAN : data->values[i];
    return STATUS_OK;
}
