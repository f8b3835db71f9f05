#include "fit/prepare/census.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_TOP_COUNT = 3,
    CELLS_A_FAR_ONE = 10,
    LARGEST_LOGARITHM = 25 /* log2 of 30 million reads */
};

census census_take(const comm *ranks, const table *rows) {
    enum { LARGEST, HAS_FRACTION, HAS_NEGATIVE, FIGURES };
    double found[FIGURES] = {0};
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_cells row = table_held_cells(rows, n);
        for (const double *cell = row.values; cell < row.values + row.count; cell++) {
            found[LARGEST] = *cell > found[LARGEST] ? *cell : found[LARGEST];
            if (*cell < 0)
                found[HAS_NEGATIVE] = 1;
            if (found[HAS_FRACTION] == 0 && *cell > floor(*cell))
                found[HAS_FRACTION] = 1;
        }
    }
    comm_max(ranks, found, FIGURES);
    census cells = {.are_whole = found[HAS_FRACTION] == 0,
                    .has_negative = found[HAS_NEGATIVE] > 0,
                    .largest = found[LARGEST],
                    .observed = rows->rows.total * rows->columns - rows->missing};
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_cells row = table_held_cells(rows, n);
        for (size_t i = 0; i < row.count; i++)
            cells.far_up += row.values[i] > cells.largest / 2;
    }
    comm_sum_integers(ranks, &cells.far_up, 1);
    return cells;
}

bool census_suggests_counts(census cells) {
    return cells.are_whole && !cells.has_negative && cells.largest >= LEAST_TOP_COUNT &&
           CELLS_A_FAR_ONE * cells.far_up < cells.observed;
}

bool census_suggests_transformed(census cells) {
    return !cells.are_whole && cells.largest < LARGEST_LOGARITHM;
}

static status refuse_first_negative(const table *rows, const char *method, failure *error) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_cells row = table_held_cells(rows, n);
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
