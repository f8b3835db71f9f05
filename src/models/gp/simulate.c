#include "models/gp/simulate.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/matrix.h"

/* Each column is a random sum of the same cosine waves: random features of the RBF kernel. */
enum { WAVES = 100, USUAL_DIMS = 2 };

/* Y from the first `used` of the `dims` columns of X. */
static status draw(const problem *job, const char *name_of_X, size_t dims, size_t used, bundle *out,
                   failure *error) {
    const settings *values = job->settings;
    const shard rows = comm_shard(job->ranks, values->rows);
    const size_t D = values->columns, seed = values->seed;
    const double ard = 0.5 / (double)used;
    pool *memory = &out->memory;
    double *X = pool_doubles(memory, rows.count, dims), *Y = pool_doubles(memory, rows.count, D);
    double *frequencies = pool_doubles(memory, WAVES, used),
           *weights = pool_doubles(memory, WAVES, D);
    TRY(comm_check_memory(job->ranks, memory->bytes, "a table with these --rows and --columns",
                          error));
    TRY(comm_check_pool(job->ranks, memory, error));
    double phases[WAVES], waves[WAVES];
    for (size_t k = 0; k < WAVES; k++) {
        phases[k] = 2 * M_PI * random_uniform(seed, STREAM_TRUE_OFFSETS, k, 0);
        for (size_t q = 0; q < used; q++)
            frequencies[k * used + q] =
                sqrt(ard) * random_normal(seed, STREAM_TRUE_OFFSETS, k, 1 + q);
        for (size_t d = 0; d < D; d++)
            weights[k * D + d] =
                sqrt(2.0 / WAVES) * random_normal(seed, STREAM_TRUE_PARAMETERS, k, d);
    }
    for (size_t n = 0; n < rows.count; n++) {
        for (size_t q = 0; q < dims; q++)
            X[n * dims + q] = random_normal(seed, STREAM_TRUE_INPUTS, rows.first + n, q);
        for (size_t k = 0; k < WAVES; k++)
            waves[k] = cos(vector_dot(frequencies + k * used, X + n * dims, used) + phases[k]);
        for (size_t d = 0; d < D; d++)
            Y[n * D + d] =
                values->noise * random_normal(seed, STREAM_TRUE_NOISE, rows.first + n, d);
        matrix_multiply(1, mat(waves, 1, WAVES), mat(weights, WAVES, D), 1, mat(Y + n * D, 1, D));
    }
    bundle_put_rows(out, "Y", Y, rows, D);
    bundle_put_rows(out, name_of_X, X, rows, dims);
    bundle_put_number(out, "truth/noise_var", square(values->noise));
    return STATUS_OK;
}

status simulate_gplvm(const problem *job, bundle *out, failure *error) {
    const settings *values = job->settings;
    const size_t Q =
        settings_given(values, option_find("latent-dims")) ? values->latent_dims.value : USUAL_DIMS;
    TRY(draw(job, "truth/latents", Q, Q, out, error));
    bundle_add_line(
        out, "summary/findings",
        "/Y has %zu rows of %zu smooth functions of %zu latent dimension%s, with noise of %g.",
        values->rows, values->columns, Q, text_plural(Q), values->noise);
    return STATUS_OK;
}

status simulate_sparse_gp(const problem *job, bundle *out, failure *error) {
    const settings *values = job->settings;
    TRY(draw(job, "X", (size_t)2 * USUAL_DIMS, USUAL_DIMS, out, error));
    bundle_add_line(out, "summary/findings",
                    "/Y has %zu rows of %zu smooth functions of the first %d of the %d inputs in "
                    "/X, with noise of %g.",
                    values->rows, values->columns, USUAL_DIMS, 2 * USUAL_DIMS, values->noise);
    return STATUS_OK;
}
