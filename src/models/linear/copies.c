/* To compare all m^2 pairs would cost too much. Each output is compared with its own unit's input,
 * and with the input whose signature is nearest: the size of its unit vector along one random
 * direction, which a copy shares. */
#include "models/linear/copies.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/random.h"

#define COPY_MISMATCH 1e-6 /* 1 - r^2 of a copy rounded to about a thousandth of its spread */
#define FALSE_ALARMS 1e-3  /* the chance that any pair of unrelated columns passes for a copy */

enum { OWN_INPUT, NEAREST_INPUT, CANDIDATES };

typedef struct {
    double signature;
    size_t column;
} signed_column;

static int compare_signatures(const void *a, const void *b) {
    const signed_column *first = a, *second = b;
    if (first->signature != second->signature)
        return first->signature < second->signature ? -1 : 1;
    return (first->column > second->column) - (first->column < second->column);
}

/* `signatures` [m] starts at 0. A constant column gets -1. */
static void find_signatures(const recordings *data, matrix rows, scaled_columns of,
                            double *signatures) {
    for (size_t row = 0; row < rows.rows; row++)
        vector_add(random_normal(0, STREAM_DIRECTIONS, data->share.first + row, 0),
                   rows.at + row * rows.stride, data->units, signatures);
    comm_sum(data->ranks, signatures, data->units);
    for (size_t i = 0; i < data->units; i++)
        signatures[i] = of.constant[i] ? -1 : fabs(signatures[i]) / sqrt(of.squares[i]);
}

static size_t nearest_column(const signed_column *sorted, size_t count, double signature) {
    size_t low = 0, high = count - 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (sorted[middle].signature < signature)
            low = middle;
        else
            high = middle;
    }
    const bool low_is_nearer =
        signature - sorted[low].signature < sorted[high].signature - signature;
    return sorted[low_is_nearer ? low : high].column;
}

/* Unrelated Gaussian columns have 1 - r^2 < t with a chance of at most t^((n - 2) / 2). */
static double largest_mismatch(const recordings *data) {
    const double pairs = square((double)data->units);
    return fmin(COPY_MISMATCH, pow(FALSE_ALARMS / pairs, 2 / (data->rows - 2)));
}

/* For column i of one table and column j of another. `cross` is their sum of products about their
 * means. */
static bool is_copy(scaled_columns first, size_t i, scaled_columns second, size_t j, double cross,
                    double mismatch) {
    return !first.constant[i] && !second.constant[j] &&
           1 - square(cross) / (first.squares[i] * second.squares[j]) < mismatch;
}

static void sort_columns(const double *signatures, size_t count, signed_column *sorted) {
    for (size_t i = 0; i < count; i++)
        sorted[i] = (signed_column){signatures[i], i};
    qsort(sorted, count, sizeof *sorted, compare_signatures);
}

static status find_with(const recordings *data, pool *passing, copies *out, failure *error) {
    const size_t m = data->units;
    double *of_inputs = pool_doubles(passing, m, 1), *of_outputs = pool_doubles(passing, m, 1);
    signed_column *sorted = pool_take(passing, m, sizeof *sorted);
    size_t *candidates = pool_take(passing, m * CANDIDATES, sizeof *candidates);
    double *cross = pool_doubles(passing, m, CANDIDATES);
    TRY(comm_check_pool(data->ranks, passing, error));

    find_signatures(data, data->inputs, data->x, of_inputs);
    find_signatures(data, data->outputs, data->y, of_outputs);
    sort_columns(of_inputs, m, sorted);
    for (size_t i = 0; i < m; i++) {
        candidates[i * CANDIDATES + OWN_INPUT] = i;
        candidates[i * CANDIDATES + NEAREST_INPUT] = nearest_column(sorted, m, of_outputs[i]);
    }

    for (size_t row = 0; row < data->inputs.rows; row++) {
        const double *x = matrix_rows(data->inputs, row, 1).at;
        const double *y = matrix_rows(data->outputs, row, 1).at;
        for (size_t pair = 0; pair < m * CANDIDATES; pair++)
            cross[pair] += y[pair / CANDIDATES] * x[candidates[pair]];
    }
    comm_sum(data->ranks, cross, m * CANDIDATES);

    const double mismatch = largest_mismatch(data);
    for (size_t i = 0; i < m; i++)
        for (size_t pair = i * CANDIDATES; pair < (i + 1) * CANDIDATES; pair++)
            if (is_copy(data->y, i, data->x, candidates[pair], cross[pair], mismatch)) {
                if (out->count == 0)
                    *out = (copies){.output = i, .input = candidates[pair]};
                out->count++;
                break;
            }
    return STATUS_OK;
}

status copies_find(const recordings *data, copies *out, failure *error) {
    *out = (copies){0};
    if (data->rows <= 2) /* any two points lie on a line */
        return STATUS_OK;
    pool passing = {0};
    const status result = find_with(data, &passing, out, error);
    pool_free(&passing);
    return result;
}

/* The sum of products of each column with the one before it in `sorted`. `cross` [m] starts at 0.
 */
static void cross_neighbours(const recordings *data, matrix rows, const signed_column *sorted,
                             double *cross) {
    for (size_t row = 0; row < rows.rows; row++) {
        const double *entries = matrix_rows(rows, row, 1).at;
        for (size_t k = 1; k < data->units; k++)
            cross[k] += entries[sorted[k].column] * entries[sorted[k - 1].column];
    }
    comm_sum(data->ranks, cross, data->units);
}

status copies_find_duplicates(const recordings *data, pool *memory, duplicates *out,
                              failure *error) {
    const size_t m = data->units;
    *out = (duplicates){.of_output = pool_take(memory, m, sizeof(bool)),
                        .is_suspect = pool_take(memory, m, sizeof(bool)),
                        .of_both = pool_take(memory, m, sizeof(bool))};
    double *signatures = pool_doubles(memory, m, 1);
    double *of_outputs = pool_doubles(memory, m, 1), *of_inputs = pool_doubles(memory, m, 1);
    signed_column *sorted = pool_take(memory, m, sizeof *sorted);
    TRY(comm_check_pool(data->ranks, memory, error));
    if (data->rows <= 2)
        return STATUS_OK;

    find_signatures(data, data->outputs, data->y, signatures);
    sort_columns(signatures, m, sorted);
    cross_neighbours(data, data->outputs, sorted, of_outputs);
    cross_neighbours(data, data->inputs, sorted, of_inputs);
    const double mismatch = largest_mismatch(data);
    for (size_t k = 1; k < m; k++) {
        const size_t unit = sorted[k].column, other = sorted[k - 1].column;
        if (!is_copy(data->y, unit, data->y, other, of_outputs[k], mismatch))
            continue;
        out->of_output[unit] = true;
        out->of_both[unit] = is_copy(data->x, unit, data->x, other, of_inputs[k], mismatch);
        if (!out->of_both[unit])
            out->is_suspect[unit] = out->is_suspect[other] = true;
        if (out->count++ == 0) {
            out->unit = max_size(unit, other);
            out->original = min_size(unit, other);
        }
    }
    return STATUS_OK;
}
