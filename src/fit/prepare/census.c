#include "fit/prepare/census.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_TOP_COUNT = 3,
    ENTRIES_A_FAR_ONE = 10,
    LARGEST_LOGARITHM = 25 /* log2 of 30 million reads */
};

census census_take(const comm *ranks, const table *rows) {
    enum { LARGEST, HAS_FRACTION, HAS_NEGATIVE, FIGURES };
    double found[FIGURES] = {0};
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (const double *value = row.values; value < row.values + row.count; value++) {
            found[LARGEST] = *value > found[LARGEST] ? *value : found[LARGEST];
            if (*value < 0)
                found[HAS_NEGATIVE] = 1;
            if (found[HAS_FRACTION] == 0 && *value > floor(*value))
                found[HAS_FRACTION] = 1;
        }
    }
    comm_max(ranks, found, FIGURES);
    census entries = {.are_whole = found[HAS_FRACTION] == 0,
                      .has_negative = found[HAS_NEGATIVE] > 0,
                      .largest = found[LARGEST],
                      .observed = rows->rows.total * rows->columns - rows->missing};
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++)
            entries.far_up += row.values[i] > entries.largest / 2;
    }
    comm_sum_integers(ranks, &entries.far_up, 1);
    return entries;
}

bool census_suggests_counts(census entries) {
    return entries.are_whole && !entries.has_negative && entries.largest >= LEAST_TOP_COUNT &&
           ENTRIES_A_FAR_ONE * entries.far_up < entries.observed;
}

bool census_suggests_transformed(census entries) {
    return !entries.are_whole && entries.largest < LARGEST_LOGARITHM;
}

static status refuse_first_negative(const table *rows, const char *method, failure *error) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            if (!(row.values[i] < 0))
                continue;
            failure_describe(error,
                             "%s, row %" PRIu64
                             ", column %s: %g is negative, and --preprocess %s takes "
                             "counts or other amounts",
                             rows->source, rows->rows.first + n + 1,
                             text_name_or_number(&rows->column_names, held_column(row, i)).text,
                             row.values[i], method);
            failure_hint(error, "data that are already centred or scaled need no --preprocess; an "
                                ".h5ad file may keep its counts in layers/counts or raw/X");
            return STATUS_BAD_INPUT;
        }
    }
    return STATUS_OK;
}

status census_refuse_negative(const comm *ranks, const table *rows, const char *method,
                              failure *error) {
    return comm_agree(ranks, refuse_first_negative(rows, method, error), error);
}
