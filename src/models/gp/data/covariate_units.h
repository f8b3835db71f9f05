/* The origin and the unit in which a fit sees each of the job's covariates. */
#pragma once

#include "linalg/matrix.h"
#include "models/problem.h"

typedef struct {
    double *offset; /* [J] */
    double *unit;   /* [J]: a number's spread, which may be 0; 1 for a level */
} covariate_units;

/* Empty without covariates. Collective. */
status covariates_measure(const problem *job, pool *memory, covariate_units *out, failure *error);

/* Sets the first J columns of `known` to this rank's covariates, in those units. Local. */
void covariates_standardize(const problem *job, const covariate_units *units, matrix known);
