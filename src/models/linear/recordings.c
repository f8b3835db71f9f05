#include "models/linear/recordings.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/reduction.h"
#include "models/moments.h"

#define LEAST_RELATIVE_SPREAD 1e-10 /* of a table's mean or spread: less is lost in the fit */
#define SUSPECT_SPREAD 1e-6         /* of the mean: more than single precision's rounding */

/* sums_i = sum_n (value_ni - centre_i), or the sum of the squares of those. Collective. */
static void sum_deviations(const comm *ranks, const table *from, const double *centre, bool squared,
                           double *sums) {
    const size_t m = from->columns;
    memset(sums, 0, m * sizeof *sums);
    for (size_t row = 0; row < from->rows.count; row++)
        for (size_t i = 0; i < m; i++) {
            const double deviation = from->values[row * m + i] - centre[i];
            sums[i] += squared ? square(deviation) : deviation;
        }
    comm_sum(ranks, sums, m);
}

/* The mean starts at 0, and the second pass corrects the rounding of the first. `sums` is [m]. */
static void take_moments(const comm *ranks, const table *from, double *sums, scaled_columns to) {
    for (int pass = 0; pass < 2; pass++) {
        sum_deviations(ranks, from, to.mean, false, sums);
        for (size_t i = 0; i < from->columns; i++)
            to.mean[i] += sums[i] / (double)from->rows.total;
    }
    sum_deviations(ranks, from, to.mean, true, to.squares);
}

/* Only a column whose spread is tiny beside its mean can be rounding error, so most tables need not
 * be measured again. Collective. */
static status mark_rounding(const comm *ranks, const table *from, scaled_columns of, pool *passing,
                            failure *error) {
    bool suspect = false;
    for (size_t i = 0; i < from->columns; i++)
        suspect |= of.squares[i] < (double)from->rows.total * square(SUSPECT_SPREAD * of.mean[i]);
    if (!suspect)
        return STATUS_OK;
    const moments measured = moments_create(from->columns, passing);
    TRY(comm_check_pool(ranks, passing, error));
    moments_measure(ranks, from, &measured);
    for (size_t i = 0; i < from->columns; i++)
        of.constant[i] = measured.spread[i] == 0;
    return STATUS_OK;
}

/* Also marks the constant columns. Collective. */
static status find_scale(const comm *ranks, const table *from, scaled_columns *of, failure *error) {
    const double m = (double)from->columns, n = (double)from->rows.total;
    const double level = sqrt(vector_dot(of->mean, of->mean, from->columns) / m);
    of->scale = sqrt(vector_sum(of->squares, from->columns) / m / n);
    pool passing = {0};
    const status marked = mark_rounding(ranks, from, *of, &passing, error);
    pool_free(&passing);
    TRY(marked);
    bool varies = false;
    for (size_t i = 0; i < from->columns; i++) {
        of->constant[i] |= sqrt(of->squares[i] / n) <= LEAST_RELATIVE_SPREAD * of->scale;
        varies |= !of->constant[i];
    }
    if (varies && of->scale > LEAST_RELATIVE_SPREAD * level && of->scale > 1 / LIMIT_MAGNITUDE)
        return STATUS_OK;
    return REFUSE(error, "%s %s, so its variance cannot be fitted", from->source,
                  from->rows.total == 1 ? "has only one row" : "does not vary from row to row");
}

static status find_scales(const problem *job, recordings *data, failure *error) {
    TRY(find_scale(job->ranks, problem_data(job), &data->y, error));
    TRY(find_scale(job->ranks, problem_inputs(job), &data->x, error));
    if (fabs(log(data->y.scale / data->x.scale)) > log(LIMIT_MAGNITUDE))
        return REFUSE(error, "the spreads of %s and %s differ by more than %g times: rescale one",
                      problem_data(job)->source, problem_inputs(job)->source, LIMIT_MAGNITUDE);
    return STATUS_OK;
}

static void rescale_moments(scaled_columns of, size_t units) {
    for (size_t i = 0; i < units; i++) {
        of.mean[i] /= of.scale;
        of.squares[i] /= square(of.scale);
    }
}

/* Centred, scaled rows [x | y] from `first` on, into `to` [count, 2m], which may be transposed. */
static void load_rows(const problem *job, const recordings *data, size_t first, matrix to) {
    const size_t m = data->units, count = to.transposed ? to.columns : to.rows;
    const size_t down = to.transposed ? 1 : to.stride, across = to.transposed ? to.stride : 1;
    const double per_input = 1 / data->x.scale, per_output = 1 / data->y.scale;
    for (size_t row = 0; row < count; row++) {
        const double *x = problem_inputs(job)->values + (first + row) * m;
        const double *y = problem_data(job)->values + (first + row) * m;
        for (size_t i = 0; i < m; i++) {
            to.at[row * down + i * across] = (x[i] - data->x.mean[i]) * per_input;
            to.at[row * down + (m + i) * across] = (y[i] - data->y.mean[i]) * per_output;
        }
    }
}

/* With L L' the Gram matrix of [x | y], the rows of L' stand in for the data, and the last m x m
 * block of L is what a regression of y on x leaves. */
static void keep_reduced_rows(recordings *data, matrix L, matrix to) {
    const size_t m = data->units, first = data->share.first;
    for (size_t i = 0; i < 2 * m; i++) {
        const double *line = L.at + i * L.stride;
        for (size_t row = 0; row < to.rows && first + row <= i; row++)
            to.at[row * to.stride + i] = line[first + row];
        if (i >= m)
            data->regression_squares += vector_dot(line + m, line + m, i + 1 - m);
    }
}

/* `held` is the bytes in use beside the pool `passing`. */
static status reduce_rows(const problem *job, recordings *data, double held, pool *passing,
                          matrix to, failure *error) {
    const size_t count = problem_data(job)->rows.count;
    const reduction reduced = reduction_create(2 * data->units, passing);
    TRY(comm_check_memory(job->ranks, held + passing->bytes, "reducing the rows", error));
    TRY(comm_check_pool(job->ranks, passing, error));
    bool done = true;
    for (size_t first = 0; first < count && done; first += REDUCTION_BLOCK) {
        const matrix block = reduction_block(&reduced, min_size(REDUCTION_BLOCK, count - first));
        load_rows(job, data, first, transposed(block));
        done = matrix_absorb(reduced.L, block);
    }
    done = reduction_merge(&reduced, job->ranks) && done;
    keep_reduced_rows(data, reduced.L, to);
    return comm_agree(job->ranks, done ? STATUS_OK : FAIL(error, "the QR factorisation failed"),
                      error);
}

static scaled_columns columns_create(size_t units, pool *memory) {
    return (scaled_columns){.scale = 1,
                            .mean = pool_doubles(memory, units, 1),
                            .squares = pool_doubles(memory, units, 1),
                            .constant = pool_take(memory, units, sizeof(bool))};
}

status recordings_gather(const problem *job, scaling wanted, pool *memory, recordings *out,
                         failure *error) {
    const size_t m = problem_data(job)->columns;
    const bool reduced = recordings_reducible((double)problem_data(job)->rows.total, (double)m);
    const shard share = reduced ? comm_shard(job->ranks, 2 * m) : problem_data(job)->rows;
    const matrix both = mat(pool_doubles(memory, share.count, 2 * m), share.count, 2 * m);
    double *sums = pool_doubles(memory, m, 1);
    *out = (recordings){.ranks = job->ranks,
                        .units = m,
                        .rows = (double)problem_data(job)->rows.total,
                        .x = columns_create(m, memory),
                        .y = columns_create(m, memory),
                        .share = share,
                        .reduced = reduced};
    const double held = memory->bytes + dataset_bytes(job->tables);
    TRY(comm_check_memory(job->ranks, held, "the linear model's rows", error));
    TRY(comm_check_pool(job->ranks, memory, error));
    out->inputs = mat_strided(both.at, share.count, m, 2 * m);
    out->outputs = mat_strided(both.at + (share.count ? m : 0), share.count, m, 2 * m);

    take_moments(job->ranks, problem_inputs(job), sums, out->x);
    take_moments(job->ranks, problem_data(job), sums, out->y);
    if (wanted == SCALE_BY_SPREAD)
        TRY(find_scales(job, out, error));
    pool passing = {0};
    status result = STATUS_OK;
    if (reduced)
        result = reduce_rows(job, out, held, &passing, both, error);
    else
        load_rows(job, out, 0, both);
    out->passing_bytes = passing.bytes;
    pool_free(&passing);
    rescale_moments(out->x, m);
    rescale_moments(out->y, m);
    return result;
}
