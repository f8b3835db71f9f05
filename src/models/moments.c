#include "models/moments.h"

#include <float.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "io/sparse.h"

moments moments_create(size_t columns, pool *memory) {
    const moments made = {.low = pool_doubles(memory, columns, 1),
                          .high = pool_doubles(memory, columns, 1),
                          .count = pool_doubles(memory, columns, 1),
                          .mean = pool_doubles(memory, columns, 1),
                          .spread = pool_doubles(memory, columns, 1),
                          .least = pool_doubles(memory, columns, 1),
                          .most = pool_doubles(memory, columns, 1),
                          .absent = pool_doubles(memory, columns, 1)};
    for (size_t d = 0; made.low && made.high && d < columns; d++) {
        made.low[d] = -INFINITY;
        made.high[d] = INFINITY;
    }
    return made;
}

/* As 0.3 and 0.1 + 0.2 do. The entries may have been single precision, unless they are whole
 * numbers, such as dates, which differ on purpose. */
static bool differ_by_rounding(double least, double most) {
    enum { DOUBLE_ROUNDINGS = 16, FLOAT_ROUNDINGS = 2 };
    const double size = fmax(fabs(least), fabs(most));
    const bool are_floats = size < FLT_MAX && (float)least == least && (float)most == most &&
                            (least != floor(least) || most != floor(most));
    return most - least <=
           size * (are_floats ? FLOAT_ROUNDINGS * FLT_EPSILON : DOUBLE_ROUNDINGS * DBL_EPSILON);
}

/* These two are written without branches, so that the compiler takes several columns at once. NaN
 * lies within no limits. */
static void add_entries(size_t D, const double *restrict row, const double *restrict low,
                        const double *restrict high, double *restrict sum, double *restrict count,
                        double *restrict most, double *restrict negated_least) {
    for (size_t d = 0; d < D; d++) {
        const double entry = row[d], top = most[d], bottom = negated_least[d];
        const bool counts = (entry >= low[d]) & (entry <= high[d]);
        const double up = counts ? entry : -INFINITY, down = counts ? -entry : -INFINITY;
        sum[d] += counts ? entry : 0;
        count[d] += counts ? 1.0 : 0;
        most[d] = up > top ? up : top;
        negated_least[d] = down > bottom ? down : bottom;
    }
}

static void add_squares(size_t D, const double *restrict row, const double *restrict low,
                        const double *restrict high, const double *restrict mean,
                        double *restrict sum) {
    for (size_t d = 0; d < D; d++) {
        const double entry = row[d], centre = mean[d];
        const bool counts = (entry >= low[d]) & (entry <= high[d]);
        sum[d] += square((counts ? entry : centre) - centre);
    }
}

static bool is_within(const moments *of, size_t d, double entry) {
    return entry >= of->low[d] && entry <= of->high[d];
}

static void add_copies(const moments *out, size_t d, double entry, double copies) {
    if (!is_within(out, d, entry))
        return;
    out->mean[d] += copies * entry;
    out->count[d] += copies;
    out->most[d] = entry > out->most[d] ? entry : out->most[d];
    out->least[d] = -entry > out->least[d] ? -entry : out->least[d];
}

/* As add_entries and add_squares, for a whole sparse table: its stored entries, and then each
 * column's zeros at once. */
static void add_stored_entries(const table *rows, const moments *out) {
    const sparse_storage stored = rows->stored;
    for (size_t d = 0; d < rows->columns; d++)
        out->absent[d] = (double)rows->rows.count;
    for (size_t i = 0, end = sparse_entries(rows); i < end; i++) {
        out->absent[stored.columns[i]]--;
        add_copies(out, stored.columns[i], stored.values[i], 1);
    }
    for (size_t d = 0; d < rows->columns; d++)
        if (out->absent[d] > 0)
            add_copies(out, d, 0, out->absent[d]);
}

static void add_stored_squares(const table *rows, const moments *out) {
    const sparse_storage stored = rows->stored;
    for (size_t i = 0, end = sparse_entries(rows); i < end; i++) {
        const size_t d = stored.columns[i];
        if (is_within(out, d, stored.values[i]))
            out->spread[d] += square(stored.values[i] - out->mean[d]);
    }
    for (size_t d = 0; d < rows->columns; d++)
        if (is_within(out, d, 0))
            out->spread[d] += out->absent[d] * square(out->mean[d]);
}

static void measure_means(const comm *ranks, const table *rows, const moments *out) {
    const size_t D = rows->columns;
    double *negated_least = out->least;
    for (size_t d = 0; d < D; d++) {
        out->count[d] = out->mean[d] = 0;
        out->most[d] = negated_least[d] = -INFINITY;
    }
    if (table_is_sparse(rows))
        add_stored_entries(rows, out);
    else
        for (size_t n = 0; n < rows->rows.count; n++)
            add_entries(D, rows->values + n * D, out->low, out->high, out->mean, out->count,
                        out->most, negated_least);
    comm_sum(ranks, out->mean, D);
    comm_sum(ranks, out->count, D);
    comm_max(ranks, out->most, D);
    comm_max(ranks, negated_least, D);
    for (size_t d = 0; d < D; d++) {
        out->least[d] = -negated_least[d];
        out->mean[d] = out->count[d] > 0 && differ_by_rounding(out->least[d], out->most[d])
                           ? out->most[d]
                           : out->mean[d] / fmax(1, out->count[d]);
    }
}

/* Two passes, so that a large mean costs the spread no digits. */
void moments_measure(const comm *ranks, const table *rows, const moments *out) {
    const size_t D = rows->columns;
    measure_means(ranks, rows, out);
    for (size_t d = 0; d < D; d++)
        out->spread[d] = 0;
    if (table_is_sparse(rows))
        add_stored_squares(rows, out);
    else
        for (size_t n = 0; n < rows->rows.count; n++)
            add_squares(D, rows->values + n * D, out->low, out->high, out->mean, out->spread);
    comm_sum(ranks, out->spread, D);
    for (size_t d = 0; d < D; d++) {
        const double spread = sqrt(out->spread[d] / fmax(1, out->count[d]));
        out->spread[d] =
            spread < 1 / LIMIT_MAGNITUDE || differ_by_rounding(out->least[d], out->most[d])
                ? 0
                : spread;
    }
}
