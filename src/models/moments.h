/* Each column's count, mean, spread and range, over the entries that lie within given limits. */
#pragma once

#include "io/table.h"

typedef struct {
    double *low, *high;            /* [D]: the limits, infinite until the caller narrows them */
    double *count, *mean, *spread; /* [D]; the mean and spread are 0 where the count is */
    double *least, *most;          /* [D] */
    double *absent; /* [D]: the zeros that a sparse table leaves out on this rank; else 0 */
} moments;

/* The caller checks the pool. Local. */
moments moments_create(size_t columns, pool *memory);

/* A column that varies only by rounding error is
 * constant: its spread is exactly 0. Collective. */
void moments_measure(const comm *ranks, const table *rows, const moments *out);
