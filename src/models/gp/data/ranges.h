/* Where each column's entries usually lie, found so that outliers have no say. In the data's
 * units. */
#pragma once

#include "models/problem.h"

typedef struct {
    double *limits; /* [2, D]: the lower ones, then the upper */
    /* [D]: most of the column's entries are equal, as in counts or a switch. The others are then
     * its whole signal, and the limits take them in. */
    bool *is_near_constant;
} usual_ranges;

/* From a sample of rows, and the same for any rank count. Collective. */
status ranges_find(const problem *job, const table *rows, const extreme_values *extremes,
                   pool *memory, usual_ranges *out, failure *error);
