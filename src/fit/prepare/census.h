/* What kind of numbers a table holds: counts, or something already made of them. */
#pragma once

#include "io/table.h"

typedef struct {
    bool are_whole, has_negative;
    double largest;
    uint64_t observed, far_up; /* entries, and those above half the largest */
} census;

/* Collective. */
census census_take(const comm *ranks, const table *rows);

/* Whole numbers from 0 with a long upper tail, which pixels, ratings and indicators lack. */
bool census_suggests_counts(census entries);

/* Small numbers with fractions: logarithms, roots or shares. */
bool census_suggests_transformed(census entries);

/* Names the first negative entry, which `method` cannot take. Collective. */
status census_refuse_negative(const comm *ranks, const table *rows, const char *method,
                              failure *error);
