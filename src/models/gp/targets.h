/* The data as the bound sees them: centred, scaled, and with the columns grouped by which rows they
 * lack. Columns of one pattern share all their M x M work. */
#pragma once

#include <math.h>

#include "io/table.h"

typedef struct {
    size_t first, columns; /* its places in `order` */
    double rows;           /* observed, on all ranks */
    bool mostly_observed;  /* then its sums are those of all rows, less the missing ones */
} pattern;

typedef struct {
    const table *data;
    const double *offset, *scale; /* [D], by column of the table */
    size_t *order;                /* [D]: the table's column at each place */
    double *squares;              /* [D], by place: sum y^2 on all ranks */
    pattern *patterns;
    size_t pattern_count;
    double cells, variance; /* observed cells, and their mean square */
} targets;

/* Collective. Borrows the table, the offsets and the scales. */
status targets_create(const comm *ranks, const table *data, const double *offset,
                      const double *scale, pool *memory, targets *out, failure *error);

/* Local rows [first, first + count) as [count, D], by place, with 0 for a missing cell. */
void targets_load(const targets *Y, size_t first, size_t count, double *block);

static inline bool targets_observed(const targets *Y, size_t row, size_t place) {
    return !isnan(Y->data->values[row * Y->data->columns + Y->order[place]]);
}
