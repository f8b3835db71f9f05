#include "models/gp/simulate.h"

#include <stdio.h>

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/matrix.h"

/* Each column is a random sum of the same cosine waves: random features of the RBF kernel. */
enum { WAVES = 100, USUAL_DIMS = 2 };

#define DEPTH_SD 0.4
#define LARGEST_LOG_RATE 6.0 /* so that P(y = 0) does not underflow */
enum { LARGEST_COUNT = 1000000 };

/* The quantile u of a negative binomial with var = mean + dispersion * mean^2. */
static double count_at(double u, double mean, double dispersion) {
    const double excess = dispersion * mean;
    double chance = exp(excess > 0 ? -log1p(excess) / dispersion : -mean);
    int y = 0;
    for (; u > chance && y < LARGEST_COUNT; y++) {
        u -= chance;
        chance *= (mean + excess * y) / ((y + 1) * (1 + excess));
    }
    return y;
}

/* The entry in a row and column whose function has the value f. Counts also have a level for each
 * column, and a depth for each row. */
static double draw_entry(const settings *values, double f, double log_depth, uint64_t row,
                         size_t column) {
    if (!settings_fit_counts(values))
        return f + values->noise * random_normal(values->seed, STREAM_TRUE_NOISE, row, column);
    const double u = random_uniform(values->seed, STREAM_TRUE_NOISE, row, column),
                 level = random_normal(values->seed, STREAM_TRUE_PARAMETERS, WAVES, column);
    if (values->likelihood.value == LIKELIHOOD_BERNOULLI)
        return u < 1 / (1 + exp(-level - 3 * f));
    return count_at(u, exp(fmin(1 + level + log_depth + f, LARGEST_LOG_RATE)),
                    values->likelihood.value == LIKELIHOOD_POISSON ? 0 : square(values->noise));
}

static bool takes_noise(const settings *values) {
    return !settings_fit_counts(values) || values->likelihood.value == LIKELIHOOD_NEGATIVE_BINOMIAL;
}

static phrase noise_words(const settings *values) {
    phrase words;
    if (settings_fit_counts(values))
        snprintf(words.text, sizeof words.text, "drawn by --likelihood %.20s",
                 likelihood_word(values->likelihood.value).text);
    else
        snprintf(words.text, sizeof words.text, "with noise of %g", values->noise);
    return words;
}

/* Y from the first `used` of the `dims` columns of X. */
static status draw(const problem *job, const char *name_of_X, size_t dims, size_t used, bundle *out,
                   failure *error) {
    const settings *values = job->settings;
    if (!takes_noise(values) && settings_given(values, option_find("noise")))
        return REFUSE(error, "--likelihood %s has no --noise to set",
                      likelihood_word(values->likelihood.value).text);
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
        matrix_multiply(1, mat(waves, 1, WAVES), mat(weights, WAVES, D), 0, mat(Y + n * D, 1, D));
        /* A regression's counts are explained by its inputs alone. */
        const double log_depth =
            used < dims ? 0
                        : DEPTH_SD * random_normal(seed, STREAM_TRUE_INPUTS, rows.first + n, dims);
        for (size_t d = 0; d < D; d++)
            Y[n * D + d] = draw_entry(values, Y[n * D + d], log_depth, rows.first + n, d);
    }
    bundle_put_rows(out, "Y", Y, rows, D);
    bundle_put_rows(out, name_of_X, X, rows, dims);
    if (!settings_fit_counts(values))
        bundle_put_number(out, "truth/noise_var", square(values->noise));
    return STATUS_OK;
}

status simulate_gplvm(const problem *job, bundle *out, failure *error) {
    const settings *values = job->settings;
    const size_t Q =
        settings_given(values, option_find("latent-dims")) ? values->latent_dims.value : USUAL_DIMS;
    TRY(draw(job, "truth/latents", Q, Q, out, error));
    bundle_add_line(out, "summary/findings",
                    "/Y has %zu rows of %zu smooth functions of %zu latent dimension%s, %s.",
                    values->rows, values->columns, Q, text_plural(Q), noise_words(values).text);
    return STATUS_OK;
}

status simulate_sparse_gp(const problem *job, bundle *out, failure *error) {
    const settings *values = job->settings;
    TRY(draw(job, "X", (size_t)2 * USUAL_DIMS, USUAL_DIMS, out, error));
    bundle_add_line(out, "summary/findings",
                    "/Y has %zu rows of %zu smooth functions of the first %d of the %d inputs in "
                    "/X, %s.",
                    values->rows, values->columns, USUAL_DIMS, 2 * USUAL_DIMS,
                    noise_words(values).text);
    return STATUS_OK;
}
