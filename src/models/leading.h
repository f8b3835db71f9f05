/* The columns that lead a dimension, as the summary names them and the report draws them. Local.
 *
 * They are ranked by their root mean square slope over their noise. Its square is what a column
 * tells about a row's place on the dimension, so units do not matter, and a column that rises and
 * then falls counts in full. */
#pragma once

#include "base/nearest.h"
#include "io/bundle.h"

/* At most `wanted`, which is up to MOST_NEAREST, strongest first: a `distance` is minus that ratio.
 * There are none if `arrays` lacks slopes/. */
nearest leading_columns(const bundle *arrays, size_t dim, size_t wanted);

/* 1 if the column rises along the dimension, -1 if it falls, and 0 if its slopes mostly cancel. */
int leading_direction(const bundle *arrays, size_t column, size_t dim);
