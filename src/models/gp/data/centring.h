/* Each column's mean and spread over its observed entries. */
#pragma once

#include "io/table.h"

typedef struct {
    double *offset; /* [D]; one of its entries for a constant column, 0 for an empty one */
    double *spread; /* [D]: the standard deviation, 0 for both of those */
    double *count;  /* [D]: observed entries */
    double *scale;  /* [D]: the spread where that is asked for and not 0, else 1 */
} centring;

/* Warns of constant and empty columns by name, and refuses a table in which nothing varies. With
 * `limits`, [2, D], only the entries between the two count. Collective. */
status centring_find(const comm *ranks, const table *rows, const double *limits, bool standardize,
                     const logger *log, pool *memory, centring *out, failure *error);

/* The mean over the entries of their columns' variances, once scaled. Local. */
double centring_variance(const centring *found, size_t columns);
