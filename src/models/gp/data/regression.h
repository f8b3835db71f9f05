/* Each column's linear regression on known covariates of the rows, over its own observed rows. */
#pragma once

#include "models/gp/data/targets.h"
#include "models/problem.h"

typedef struct {
    matrix effects;    /* [J, D] by position, in the targets' units */
    double *explained; /* [D] by position: the fall in the sum of squares, less the penalty */
    double log_det;    /* sum_d log |I + gamma_d K'K| / 2: with `explained`, the evidence */
} regression;

/* known: [rows, J]. An effect's prior variance is `gamma` [D, by column] times the noise's. With a
 * null `gamma` it is all but flat, for covariates of about unit spread, which may be collinear. The
 * same on every rank. Collective. */
status regression_fit(const problem *job, const targets *Y, matrix known, const double *gamma,
                      pool *memory, regression *out, failure *error);
