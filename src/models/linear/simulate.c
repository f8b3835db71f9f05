#include "models/linear/simulate.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/matrix.h"

enum { USUAL_HIDDEN = 3, USUAL_FACTORS = 5 }; /* the options' defaults are limits for a fit */
#define MEAN_SPREAD 0.5

static size_t size_or(const settings *values, const char *name, size_t given, size_t usual) {
    return settings_given(values, option_find(name)) ? given : usual;
}

status linear_simulate(const problem *job, bundle *out, failure *error) {
    const settings *values = job->settings;
    const size_t H = size_or(values, "hidden", values->hidden.value, USUAL_HIDDEN);
    const size_t K = size_or(values, "factors", values->factors.value, USUAL_FACTORS);
    const size_t m = values->columns, all = m + H, seed = values->seed;
    const shard rows = comm_shard(job->ranks, values->rows);
    pool *memory = &out->memory;
    double *A = pool_doubles(memory, all, K), *mean = pool_doubles(memory, all, 1);
    double *X = pool_doubles(memory, rows.count, m), *Y = pool_doubles(memory, rows.count, m);
    double *hidden = pool_doubles(memory, rows.count, H), *scores = pool_doubles(memory, K, 1);
    TRY(comm_check_memory(job->ranks, memory->bytes, "this simulation", error));
    TRY(comm_check_pool(job->ranks, memory, error));

    for (size_t i = 0; i < all; i++) {
        mean[i] = MEAN_SPREAD * random_normal(seed, STREAM_TRUE_OFFSETS, i, 0);
        for (size_t k = 0; k < K; k++)
            A[i * K + k] = random_normal(seed, STREAM_TRUE_PARAMETERS, i, k) / sqrt((double)K);
    }
    /* Row by row, so that the bits do not depend on the shards. */
    for (size_t row = 0; row < rows.count; row++) {
        double *x = X + row * m, *y = Y + row * m;
        for (size_t k = 0; k < K; k++)
            scores[k] = 0;
        for (size_t i = 0; i < all; i++) {
            double *input = i < m ? x + i : hidden + row * H + (i - m);
            *input = mean[i] + random_normal(seed, STREAM_TRUE_INPUTS, rows.first + row, i);
            for (size_t k = 0; k < K; k++)
                scores[k] += *input * A[i * K + k];
        }
        for (size_t i = 0; i < m; i++) {
            y[i] = x[i] + vector_dot(A + i * K, scores, K) +
                   values->noise * random_normal(seed, STREAM_TRUE_NOISE, rows.first + row, i);
            x[i] += values->input_noise *
                    random_normal(seed, STREAM_TRUE_NOISE, rows.first + row, m + i);
        }
    }
    bundle_put_rows(out, "Y", Y, rows, m);
    bundle_put_rows(out, "X", X, rows, m);
    if (H > 0)
        bundle_put_rows(out, "truth/hidden_inputs", hidden, rows, H);
    bundle_put_matrix(out, "truth/A", A, all, K);
    bundle_put_vector(out, "truth/observed_mean", mean, m);
    bundle_put_vector(out, "truth/hidden_mean", mean + m, H);
    bundle_put_number(out, "truth/diagonal", 1);
    bundle_put_number(out, "truth/input_var", 1);
    bundle_put_number(out, "truth/noise_var", square(values->noise));
    bundle_put_number(out, "truth/input_noise", square(values->input_noise));
    return comm_check_pool(job->ranks, memory, error);
}
