/* Whether the inducing points are too few for a view: both of these hold. Local. */
#pragma once

#include "models/gp/objective/assembly.h"
#include "models/gp/summary/diagnostics/survey.h"

/* The data determine nearly all of their weights, and there are more rows to put them at. After
 * snapshot_put_posterior. */
bool points_are_saturated(const assembly *gp, const view *table);

/* Something is still unfitted. `information` is [Q], or null where the rows are known. */
bool points_leave_structure(const assembly *gp, const residual_survey *seen,
                            const double *information);
