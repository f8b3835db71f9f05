/* What follows from a fitted model but is not in its file: the results that an older file lacks,
 * and fitted values. The model works them out, on this rank alone. */
#pragma once

#include "report/results.h"

/* Adds to `found` what its model can derive, unless the file has it, or lacks what it takes. */
status derived_add(results *found, const logger *log, failure *error);

/* values [count]: one column's fitted mean at the latent points [count, Q]. */
status derived_fitted(const results *found, size_t column, const double *points, size_t count,
                      double *values, failure *error);
