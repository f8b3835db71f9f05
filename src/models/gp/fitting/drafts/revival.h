/* A sample may be too small to keep a dimension that more rows would: a weak one, or one that
 * serves a rare cluster. So the new rows' residuals are searched for what it has switched off.
 * `now` has the draft's functions, and those rows' inferred latents. Collective. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Where they have a common direction, a latent dimension starts again along it. `information` is
 * the draft's. Changes x, and `log_var` [rows, Q]. */
status revival_of_dimensions(const assembly *gp, const snapshot *now, const double *information,
                             double *log_var, double *x, failure *error);

/* Where they have a slope in an input, that gets back enough weight to follow it. */
status revival_of_inputs(const assembly *gp, const snapshot *now, double *x, failure *error);

/* What either takes on this rank. Local. */
double revival_bytes(const assembly *gp);
