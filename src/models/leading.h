/* The columns that lead a dimension, as the summary names them and the report draws them. Local.
 *
 * Slopes count over their column's noise, so that units do not matter. Columns that rise or fall
 * along the dimension come first, by their overall slope: those are its markers. A quarter of the
 * places are open to columns that do both, by their root mean square slope. One ranking by that
 * would hide the markers, since in a fit that bends a lot it favours whatever varies most. */
#pragma once

#include "io/bundle.h"

enum { MOST_LEADING = 8 };

typedef struct {
    size_t count, columns[MOST_LEADING];
} leaders;

/* There are none if `arrays` lacks slopes/. */
leaders leading_columns(const bundle *arrays, size_t dim);

/* What the slopes of counts are. Null for slopes in the data's units. */
const char *leading_unit(const bundle *arrays);

/* slopes/trend where there is one, else slopes/mean. */
double leading_overall_slope(const bundle *arrays, size_t column, size_t dim);

/* 1 if the column rises along the dimension, and -1 if it falls. 0 if its slopes mostly cancel, or
 * if those at the rows go against the overall one. */
int leading_direction(const bundle *arrays, size_t column, size_t dim);
