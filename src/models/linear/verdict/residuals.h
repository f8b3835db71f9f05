/* What a free regression of the outputs on [1, inputs] leaves, over the test's rows. Each unit's
 * residuals u are scaled to length 1, so that U'U is their correlation matrix. */
#pragma once

#include "linalg/matrix.h"
#include "models/linear/verdict/evidence.h"

typedef struct {
    /* Work space, for rows [x | y]. */
    double *mean, *scale; /* [2m] */
    double *gram;         /* [2m, 2m]; then L of the inputs' block, and below it Y'X L^-T */
    double *correlations; /* [2m, 2m]: the lower triangle of `gram`, as it first was */
    double *block;        /* [RESIDUAL_BLOCK, 2m] */
    double *spare;        /* [m, m] */
    double *edges;        /* [ranks, 2, m + 1] */

    /* Set by residuals_regress. */
    size_t units;    /* that have a residual of their own */
    double *weight;  /* [m]: 1 / the length of each residual; 0 for the other units */
    double top;      /* the largest eigenvalue of U'U */
    double *leading; /* [m]: its eigenvector v */
    double mean_square_correlation;

    /* Set by residuals_survey. */
    double freedom; /* the independent rows that are left */
    double
        kurtosis_ratio; /* E u_i^2 u_j^2, over its value for Gaussian rows: noisy rows raise it */
    double rest_kurtosis_ratio;  /* the same apart from v, along which a hidden input has tails of
                                its  own */
    double autocorrelation;      /* the correlation of neighbouring rows, apart from that along v */
    global_row most_influential; /* the row that does most for `top` */
    double influence;
} residuals;

/* Local. The caller checks the pool. */
residuals residuals_create(const problem *job, pool *memory);

/* Each makes a pass over the rows. The second needs 2 units or more. Collective. */
status residuals_regress(residuals *self, const test_data *from, failure *error);
status residuals_survey(residuals *self, const test_data *from, failure *error);

/* How many independent Gaussian rows would leave as much to chance. `inflation`, at least 1, is the
 * factor on the variance of a correlation from all but the autocorrelation. Local. */
size_t residuals_effective_rows(const residuals *self, const test_data *from, double inflation);
