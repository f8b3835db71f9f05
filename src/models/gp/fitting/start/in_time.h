/* The start of rows that lie in time. Collective. */
#pragma once

#include "models/gp/fitting/start/linear_limit.h"
#include "models/gp/objective/assembly.h"

/* Takes the rows of x as estimated one by one. Gives each dimension a timescale from how its rows
 * follow each other, and smooths them under it. */
status time_start(const assembly *gp, const linear_limit *pca, pool *memory, double *log_var,
                  double *x, failure *error);

/* What that takes on this rank. Local. */
double time_start_bytes(const assembly *gp);
