/* From a draft to the next, or to the whole fit. What the rows share is copied, and the rows'
 * latents are inferred under the draft's functions. */
#pragma once

#include "models/gp/objective/assembly.h"

/* As model_kind.take_over: both are assemblies. */
status handover_take(void *self, double *x, void *earlier, const double *earlier_x,
                     bool will_optimise, failure *error);
