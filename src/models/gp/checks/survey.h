/* What a fit leaves unexplained and what its dimensions do, on a sample of its rows. */
#pragma once

#include "models/gp/revise/reviser.h"

/* Of one column. The sample's cells that are wrong or missing do not count. */
typedef struct {
    double cells;
    double width; /* the variance of its standard residuals, by a measure that tails do not move */
    double leverage; /* the mean share of a cell's own error that its row's place follows */
    double unknown;  /* the mean variance of its fitted value, given the row's other cells */
} column_residuals;

typedef struct {
    column_residuals *of; /* [D] */
    double *use;          /* [D, Q]: the mean square slope over the noise */
    /* Residuals are now in units of their column's width. */
    double tail_rows,
        tail_share; /* of those far out: their rows, and their squares over all cells */
    double furthest;
    double unreached; /* the functions' mean variance between the inducing points, over the noise */
    double common;    /* the variance along the strongest direction, over what chance would give */
} residual_survey;

/* Takes its memory from the snapshot's pool. The same on every rank. Collective. */
status survey_take(const problem *job, const targets *Y, const snapshot *now, residual_survey *out,
                   failure *error);

/* What that takes on one rank. Local. */
double survey_bytes(const table *data, size_t dims);
