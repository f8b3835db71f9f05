#include "fit/prepare/census.h"

#include <math.h>

enum { LARGEST_LOGARITHM = 25 }; /* log2 of 30 million reads */

/* As floor would say, which is a call for each entry. False of NaN. */
static bool has_fraction(double value) {
    return fabs(value) < 0x1p52 && value != (double)(int64_t)value;
}

census census_take(const comm *ranks, const table *rows) {
    double least = INFINITY, largest = 0;
    bool any_fraction = false;
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        least = row.count < rows->columns ? fmin(least, 0) : least;
        for (const double *entry = row.values; entry < row.values + row.count; entry++) {
            largest = *entry > largest ? *entry : largest;
            least = *entry < least ? *entry : least;
            any_fraction |= has_fraction(*entry);
        }
    }
    double found[] = {any_fraction, -least, largest};
    comm_max(ranks, found, 3);
    return (census){.are_whole = found[0] == 0,
                    .least = -found[1],
                    .largest = found[2],
                    .observed = rows->rows.total * rows->columns - rows->missing};
}

bool census_suggests_transformed(census seen) {
    return !seen.are_whole && seen.largest < LARGEST_LOGARITHM;
}

typedef struct {
    const char *option, *value, *takes, *hint;
    bool takes_fractions;
    double most;
} entry_rule;

static status refuse_first_breach(const table *rows, entry_rule rule, failure *error) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            const double entry = row.values[i];
            const char *fault = entry < 0                                      ? "negative"
                                : !rule.takes_fractions && has_fraction(entry) ? "not whole"
                                : entry > rule.most                            ? "too large"
                                                                               : NULL;
            if (!fault)
                continue;
            failure_describe(error, "%s, row %s, column %s: %s is %s, and --%s %s takes %s",
                             rows->source, table_row_name(rows, n).text,
                             text_name_or_number(&rows->column_names, held_column(row, i)).text,
                             text_exactly(entry).text, fault, rule.option, rule.value, rule.takes);
            failure_hint(error, "%s; an .h5ad file may keep its counts in layers/counts or raw/X",
                         rule.hint);
            return STATUS_BAD_INPUT;
        }
    }
    return STATUS_OK;
}

status census_check_amounts(const comm *ranks, const table *rows, const char *method,
                            failure *error) {
    const entry_rule rule = {.option = "preprocess",
                             .value = method,
                             .takes = "counts or other amounts",
                             .hint = "data that are already centred or scaled need no --preprocess",
                             .takes_fractions = true,
                             .most = INFINITY};
    return comm_agree(ranks, refuse_first_breach(rows, rule, error), error);
}

status census_check_counts(const comm *ranks, const table *rows, size_t likelihood,
                           failure *error) {
    const bool is_binary = likelihood == LIKELIHOOD_BERNOULLI;
    const phrase word = likelihood_word(likelihood);
    const entry_rule rule = {.option = "likelihood",
                             .value = word.text,
                             .takes = is_binary ? "0s and 1s" : "raw counts",
                             .hint = "other numbers need a fit with another --likelihood",
                             .most = is_binary ? 1 : INFINITY};
    return comm_agree(ranks, refuse_first_breach(rows, rule, error), error);
}
