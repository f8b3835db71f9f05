/* Up to PANEL_ROWS of a specimen's rows, with the units shared among the ranks in place of the
 * rows, and the noise of each unit. */
#pragma once

#include "linalg/matrix.h"
#include "models/linear/verdict/evidence.h"

enum { PANEL_ROWS = 300, PANEL_BLOCK = 128 /* units handled at once */ };

typedef struct {
    size_t rows; /* n */
    shard units; /* this rank's */
    matrix X, Y; /* a unit a row [units.count, n], less their baselines */
    double
        *baseline; /* b [n]: what has become of a constant, as the rows were mixed and weighted */
    double *noise; /* [units.count]: variances; 0 for a unit that takes no part */
    double *own_gain;   /* [units.count] */
    double persistence; /* the share of each row that has been taken from the next */
    size_t varying;     /* units that have noise, on all ranks */

    double *filter, *square; /* [n, n] */
    double *blocks;          /* [3, PANEL_BLOCK, n] */
    double *row_sums;        /* [n + 2] */
} panel;

/* For a specimen of up to `rows` rows. Local. The caller checks the pool. */
panel panel_create(const problem *job, global_row rows, pool *memory);

/* Takes evenly spaced rows. Collective. */
void panel_gather(panel *self, const specimen *from);

/* Sets the units' noises, erring towards too much. Mixes and weighs the rows of both tables alike,
 * until their noise is even and independent; Y = X W stays true. Collective. */
status panel_find_noise(panel *self, const problem *job, failure *error);
