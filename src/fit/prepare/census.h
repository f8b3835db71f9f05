/* What kind of numbers a table holds: counts, or something already made of them. */
#pragma once

#include "config/settings.h"
#include "io/table.h"

typedef struct {
    bool are_whole;
    double least, largest;
    uint64_t observed; /* entries */
} census;

/* Collective. */
census census_take(const comm *ranks, const table *rows);

/* Small numbers with fractions: logarithms, roots or shares. */
bool census_suggests_transformed(census seen);

/* Both name the first entry that cannot be taken: by --preprocess `method`, or under a likelihood
 * of counts. Collective. */
status census_check_amounts(const comm *ranks, const table *rows, const char *method,
                            failure *error);
status census_check_counts(const comm *ranks, const table *rows, size_t likelihood, failure *error);
