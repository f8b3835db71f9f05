#include "fit/prepare/exact.h"

#include <string.h>

#include "base/numbers.h"

/* Terms from 0 to 1 are rounded to 52 bits and added as whole numbers, which is free of order. Each
 * half has 38 bits to spare, enough for LIMIT_ROWS terms. */
enum { HALF_BITS = 26, LEAST_EXPONENT = -900 };

typedef struct {
    uint64_t high, low, count;
} fixed_sum;

static void add_term(fixed_sum *sum, double term, uint64_t times) {
    const uint64_t whole = (uint64_t)(int64_t)(term * 0x1p52);
    sum->high += times * (whole >> HALF_BITS);
    sum->low += times * (whole & ((1U << HALF_BITS) - 1));
    sum->count += times;
}

static double mean_term(fixed_sum sum) {
    return ((double)sum.high * 0x1p-26 + (double)sum.low * 0x1p-52) / (double)sum.count;
}

/* An entry y is the term (y - centre) * shrink, or its square. */
typedef struct {
    double centre, shrink;
    uint64_t zeros; /* on this rank */
} column_scale;

/* The centre is the least entry, and 1 / shrink the power of 2 above the range. */
static void find_scales(const comm *ranks, const table *rows, double *ends, column_scale *scales) {
    for (size_t d = 0; d < rows->columns; d++) {
        ends[2 * d] = ends[2 * d + 1] = -INFINITY; /* minus the least, and the largest */
        scales[d].zeros = rows->rows.count;
    }
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            const double value = row.values[i];
            const size_t d = held_column(row, i);
            scales[d].zeros -= value != 0;
            ends[2 * d] = -value > ends[2 * d] ? -value : ends[2 * d];
            ends[2 * d + 1] = value > ends[2 * d + 1] ? value : ends[2 * d + 1];
        }
    }
    for (size_t i = 0; i < 2 * rows->columns; i++)
        ends[i] = scales[i / 2].zeros ? fmax(ends[i], 0) : ends[i];
    comm_max(ranks, ends, 2 * rows->columns);
    for (size_t d = 0; d < rows->columns; d++) {
        int exponent;
        frexp(fmax(ends[2 * d] + ends[2 * d + 1], 0), &exponent);
        scales[d].centre = -ends[2 * d];
        scales[d].shrink = ldexp(1, exponent < LEAST_EXPONENT ? -LEAST_EXPONENT : -exponent);
    }
}

static double term_of(double value, const column_scale *scale, bool squared) {
    const double term = (value - scale->centre) * scale->shrink;
    return squared ? term * term : term;
}

static void sum_terms(const comm *ranks, const table *rows, const column_scale *scales,
                      bool squared, fixed_sum *sums) {
    memset(sums, 0, rows->columns * sizeof *sums);
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            const size_t d = held_column(row, i);
            if (row.values[i] != 0 && !isnan(row.values[i]))
                add_term(&sums[d], term_of(row.values[i], &scales[d], squared), 1);
        }
    }
    for (size_t d = 0; d < rows->columns; d++)
        if (scales[d].zeros)
            add_term(&sums[d], term_of(0, &scales[d], squared), scales[d].zeros);
    comm_sum_integers(ranks, (uint64_t *)sums, rows->columns * sizeof *sums / sizeof(uint64_t));
}

static status find_moments(const comm *ranks, const table *rows, double *mean, double *variance,
                           pool *scratch, failure *error) {
    double *ends = pool_doubles(scratch, rows->columns, 2);
    column_scale *scales = pool_take(scratch, rows->columns, sizeof *scales);
    fixed_sum *sums = pool_take(scratch, rows->columns, sizeof *sums);
    TRY(comm_check_pool(ranks, scratch, error));
    find_scales(ranks, rows, ends, scales);
    sum_terms(ranks, rows, scales, false, sums);
    for (size_t d = 0; d < rows->columns; d++)
        mean[d] = scales[d].centre += mean_term(sums[d]) / scales[d].shrink;
    if (!variance)
        return STATUS_OK;
    sum_terms(ranks, rows, scales, true, sums);
    for (size_t d = 0; d < rows->columns; d++)
        variance[d] = mean_term(sums[d]) / scales[d].shrink / scales[d].shrink;
    return STATUS_OK;
}

status exact_moments(const comm *ranks, const table *rows, double *mean, double *variance,
                     failure *error) {
    pool scratch = {0};
    const status result = find_moments(ranks, rows, mean, variance, &scratch, error);
    pool_free(&scratch);
    return result;
}

static double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t count_up_to(const comm *ranks, const double *values, size_t count, double bound) {
    uint64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += values[i] <= bound;
    comm_sum_integers(ranks, &found, 1);
    return found;
}

/* The one with `place` before it in order. Such numbers rise with their bits, so bisect those. */
static double in_order_at(const comm *ranks, const double *values, size_t count, uint64_t place) {
    uint64_t low = 0;
    for (uint64_t high = 0x7FF0000000000000 /* infinity */; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (count_up_to(ranks, values, count, from_bits(middle)) > place)
            high = middle;
        else
            low = middle + 1;
    }
    return from_bits(low);
}

double exact_median(const comm *ranks, const double *values, size_t count) {
    const uint64_t known = count_up_to(ranks, values, count, INFINITY);
    if (known == 0)
        return NAN;
    const double lower = in_order_at(ranks, values, count, (known - 1) / 2);
    return (lower + in_order_at(ranks, values, count, known / 2)) / 2;
}
