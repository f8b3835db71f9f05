/* Up to PANEL_ROWS of a specimen's rows, with the units shared among the ranks in place of the
 * rows, and the noise of each unit and row. */
#pragma once

#include "linalg/matrix.h"
#include "models/linear/verdict/evidence.h"

enum { PANEL_ROWS = 300, PANEL_BLOCK = 128 /* units handled at once */ };

typedef struct {
    size_t rows; /* n */
    shard units; /* this rank's */
    matrix X, Y; /* a unit a row [units.count, n]: centred, and each row of the tables weighted */
    double *row_weight; /* [n]: so that all rows have the same noise */
    double *noise;      /* [units.count]: variances; 0 for a unit that takes no part */
    double *own_gain;   /* [units.count] */
    double persistence; /* the correlation of neighbouring rows' noise */
    size_t varying;     /* units that have noise, on all ranks */

    double *filter, *square; /* [n, n] */
    double *blocks;          /* [3, PANEL_BLOCK, n] */
    double *row_sums;        /* [n + 2] */
} panel;

/* For a specimen of up to `rows` rows. Local. The caller checks the pool. */
panel panel_create(const problem *job, global_row rows, pool *memory);

/* Takes evenly spaced rows. Collective. */
void panel_gather(panel *self, const specimen *from);

/* Sets the noises and weights, erring towards too much noise. Collective. */
status panel_find_noise(panel *self, const problem *job, failure *error);
