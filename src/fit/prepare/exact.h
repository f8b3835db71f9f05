/* Figures over all rows that have the same bits however the rows are sharded, and in either form of
 * a table. Everything here is collective. */
#pragma once

#include "io/table.h"

/* Of each column's observed entries: the mean, and the mean squared distance from it unless
 * `variance` is null. Both are [columns], and NaN for a column with none. */
status exact_moments(const comm *ranks, const table *rows, double *mean, double *variance,
                     failure *error);

/* Of numbers that are at least 0, passing over NaN. Of an even count, the mean of the middle two;
 * of none, NaN. */
double exact_median(const comm *ranks, const double *values, size_t count);
