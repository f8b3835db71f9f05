/* What a fit leaves unexplained, on a sample of its rows. */
#pragma once

#include "models/gp/terms/reviser.h"

/* Of one column. The sample's entries that are outliers or missing do not count. */
typedef struct {
    double entries;
    double width;  /* the variance of its standard residuals, by a measure that tails do not move */
    double growth; /* the correlation of their sizes with the entries */
    double leverage; /* the mean share of an entry's error that its row's latent follows */
} column_residuals;

typedef struct {
    column_residuals *of; /* [D] */
    /* Residuals are now in units of their column's width. */
    double tail_rows,
        tail_share; /* of those far out: their rows, and their squares over all entries */
    double furthest;
    double
        nystrom_var; /* the functions' mean variance between the inducing points, over the noise */
    double common;   /* the variance along the strongest direction, over what chance would give */
} residual_survey;

/* Takes its memory from the snapshot's pool. The same on every rank. Collective. */
status survey_take(const problem *job, const targets *Y, const snapshot *now, residual_survey *out,
                   failure *error);

/* What that takes on one rank. Local. */
double survey_bytes(const table *data, size_t dims);
