/* A start for a GP-LVM with one dimension fewer than its converged fit uses. */
#pragma once

#include "models/gp/objective/assembly.h"

/* `now` and `information` [Q] are of the fit at x, which uses `in_use` of its free dimensions.
 * Changes x and the state. Collective. */
status shrink_by_one(assembly *gp, const snapshot *now, const double *information, size_t in_use,
                     double *x, failure *error);
