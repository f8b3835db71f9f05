#include "models/linear/recordings.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "linalg/decompose.h"

enum { ABSORBED_AT_ONCE = 256 };
#define LEAST_RELATIVE_SPREAD 1e-10 /* of the mean: anything less is rounding */

/* Each column's mean and its sum of squares about that. The second pass corrects the first. */
static void take_moments(const comm *ranks, const table *from, double *mean, double *squares) {
    const size_t m = from->columns;
    const double n = (double)from->rows.total;
    for (int pass = 0; pass < 3; pass++) {
        memset(squares, 0, m * sizeof *squares);
        for (size_t row = 0; row < from->rows.count; row++)
            for (size_t i = 0; i < m; i++) {
                const double off = from->values[row * m + i] - mean[i];
                squares[i] += pass < 2 ? off : off * off;
            }
        comm_sum(ranks, squares, m);
        for (size_t i = 0; i < m && pass < 2; i++)
            mean[i] += squares[i] / n;
    }
}

static status find_unit(const table *from, const double *mean, const double *squares, double *unit,
                        failure *error) {
    const double m = (double)from->columns;
    const double level = sqrt(vector_dot(mean, mean, from->columns) / m);
    *unit = sqrt(vector_sum(squares, from->columns) / m / (double)from->rows.total);
    if (*unit > LEAST_RELATIVE_SPREAD * level && *unit > 1 / LIMIT_MAGNITUDE)
        return STATUS_OK;
    return REFUSE(error, "%s %s, so its variance cannot be fitted", from->source,
                  from->rows.total == 1 ? "has only one row" : "does not vary from row to row");
}

/* Centred, scaled rows [x | y] from `first` on, into `to` [count, 2m], which may be transposed. */
static void load_rows(const problem *job, const recordings *data, size_t first, matrix to) {
    const size_t m = data->units, count = to.transposed ? to.columns : to.rows;
    const size_t down = to.transposed ? 1 : to.stride, across = to.transposed ? to.stride : 1;
    const double per_input = 1 / data->input_unit, per_output = 1 / data->output_unit;
    for (size_t row = 0; row < count; row++) {
        const double *x = job->inputs->values + (first + row) * m;
        const double *y = job->data->values + (first + row) * m;
        for (size_t i = 0; i < m; i++) {
            to.at[row * down + i * across] = (x[i] - data->input_mean[i]) * per_input;
            to.at[row * down + (m + i) * across] = (y[i] - data->output_mean[i]) * per_output;
        }
    }
}

/* A binary tree that leaves the factor of all rows on the root. Columns travel a block at a time,
 * so that no rank holds two triangles. */
static bool merge_factors(const comm *ranks, matrix L, double *block) {
    bool done = true;
    for (int gap = 1; gap < ranks->size && ranks->rank % gap == 0; gap *= 2) {
        const bool sends = ranks->rank / gap % 2 == 1;
        if (!sends && ranks->rank + gap >= ranks->size)
            continue;
        for (size_t first = 0; first < L.columns; first += ABSORBED_AT_ONCE) {
            const matrix B = mat(block, L.rows, min_size(ABSORBED_AT_ONCE, L.columns - first));
            const size_t bytes = B.rows * B.columns * sizeof *block;
            if (sends) {
                matrix_copy(mat_strided(L.at + first, B.rows, B.columns, L.stride), B);
                comm_send(ranks, ranks->rank - gap, block, bytes);
            } else {
                comm_receive(ranks, ranks->rank + gap, block, bytes);
                done = matrix_absorb(L, B) && done;
            }
        }
    }
    return done;
}

/* With L L' the Gram matrix of [x | y], the rows of L' stand in for the data, and the last m x m
 * block of L is what a regression of y on x leaves. */
static status reduce_rows(const problem *job, recordings *data, shard mine, pool *scratch,
                          pool *memory, failure *error) {
    const size_t m = data->units, count = job->data->rows.count;
    const matrix L = mat(pool_doubles(scratch, 2 * m, 2 * m), 2 * m, 2 * m);
    double *block = pool_doubles(scratch, 2 * m, ABSORBED_AT_ONCE);
    TRY(comm_check_memory(job->ranks, scratch->bytes + memory->bytes, "reducing the rows", error));
    TRY(comm_check_pool(job->ranks, scratch, error));
    bool done = true;
    for (size_t first = 0; first < count && done; first += ABSORBED_AT_ONCE) {
        const matrix B = mat(block, 2 * m, min_size(ABSORBED_AT_ONCE, count - first));
        load_rows(job, data, first, transposed(B));
        done = matrix_absorb(L, B);
    }
    done = merge_factors(job->ranks, L, block) && done;
    TRY(comm_agree(job->ranks, done ? STATUS_OK : FAIL(error, "the QR factorisation failed"),
                   error));
    for (size_t i = 0; i < 2 * m; i++) {
        double *line = L.at + i * L.stride;
        comm_broadcast(job->ranks, line, (i + 1) * sizeof *line);
        for (size_t row = 0; row < mine.count && mine.first + row <= i; row++)
            data->inputs.at[row * 2 * m + i] = line[mine.first + row];
        if (i >= m)
            data->regression_squares += vector_dot(line + m, line + m, i + 1 - m);
    }
    return STATUS_OK;
}

static void rescale_moments(size_t m, double unit, double *mean, double *squares) {
    for (size_t i = 0; i < m; i++) {
        mean[i] /= unit;
        squares[i] /= square(unit);
    }
}

status recordings_gather(const problem *job, recording_units units, pool *memory, recordings *out,
                         failure *error) {
    const size_t m = job->data->columns;
    const bool reduced = recordings_reducible(job->data);
    const shard mine = reduced ? comm_shard(job->ranks, 2 * m) : job->data->rows;
    double *rows = pool_doubles(memory, mine.count, 2 * m), *moments = pool_doubles(memory, 4, m);
    TRY(comm_check_memory(job->ranks, memory->bytes, "the linear model's rows", error));
    TRY(comm_check_pool(job->ranks, memory, error));
    *out = (recordings){.ranks = job->ranks,
                        .units = m,
                        .rows = (double)job->data->rows.total,
                        .input_unit = 1,
                        .output_unit = 1,
                        .input_mean = moments,
                        .output_mean = moments + m,
                        .input_squares = moments + 2 * m,
                        .output_squares = moments + 3 * m,
                        .inputs = mat_strided(rows, mine.count, m, 2 * m),
                        .outputs = mat_strided(rows + (mine.count ? m : 0), mine.count, m, 2 * m),
                        .reduced = reduced};
    take_moments(job->ranks, job->inputs, out->input_mean, out->input_squares);
    take_moments(job->ranks, job->data, out->output_mean, out->output_squares);
    if (units == UNITS_OF_SPREAD) {
        TRY(find_unit(job->data, out->output_mean, out->output_squares, &out->output_unit, error));
        TRY(find_unit(job->inputs, out->input_mean, out->input_squares, &out->input_unit, error));
    }
    if (fabs(log(out->output_unit / out->input_unit)) > log(LIMIT_MAGNITUDE))
        return REFUSE(error, "the spreads of %s and %s differ by more than %g times: rescale one",
                      job->data->source, job->inputs->source, LIMIT_MAGNITUDE);
    pool scratch = {0};
    status result = STATUS_OK;
    if (reduced)
        result = reduce_rows(job, out, mine, &scratch, memory, error);
    else
        load_rows(job, out, 0, mat(rows, mine.count, 2 * m));
    pool_free(&scratch);
    rescale_moments(m, out->input_unit, out->input_mean, out->input_squares);
    rescale_moments(m, out->output_unit, out->output_mean, out->output_squares);
    return result;
}
