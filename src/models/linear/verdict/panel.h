/* Up to PANEL_ROWS of the test's rows, with the units shared among the ranks in place of the
 * rows, and the noise of each unit. */
#pragma once

#include "linalg/matrix.h"
#include "models/linear/verdict/evidence.h"

enum { PANEL_ROWS = 300, PANEL_BLOCK = 128 /* units handled at once */ };

typedef struct {
    size_t rows; /* n */
    shard units; /* this rank's */
    matrix X, Y; /* a unit a row [units.count, n] */
    /* Orthonormal rows [1 + lacking, n] that are taken out of every unit: a constant, and the
     * inputs of units that lack an output, as they are once the rows have been mixed and weighted.
     */
    matrix known;
    double *noise;          /* [units.count]: variances; 0 for a unit that takes no part */
    double *own_gain;       /* [units.count] */
    double autocorrelation; /* the share of each row that has been taken from the next */
    size_t varying;         /* units that have noise, on all ranks */

    double *filter, *square; /* [n, n] */
    double *blocks;          /* [3, PANEL_BLOCK, n] */
    double *row_sums;        /* [n + 2] */
} panel;

/* For up to `rows` rows. Local. The caller checks the pool. */
panel panel_create(const problem *job, global_row rows, pool *memory);

/* The directions among the rows that are left. */
static inline size_t panel_freedom(const panel *self) {
    return self->rows - self->known.rows;
}

/* Of one of this rank's units, in X or in Y. */
static inline double panel_variance(const panel *self, matrix table, size_t unit) {
    const double *line = matrix_rows(table, unit, 1).at;
    return vector_dot(line, line, self->rows) / (double)panel_freedom(self);
}

/* Takes evenly spaced rows, which must outnumber the units that lack an output. Collective. */
status panel_gather(panel *self, const test_data *from, failure *error);

/* Sets the units' noises, erring towards too much. Mixes and weighs the rows of both tables alike,
 * until their noise is even and independent; Y = X W stays true. Collective. */
status panel_find_noise(panel *self, const problem *job, failure *error);
