/* The last stage of a GP model. Without revisers it is one L-BFGS run. With them it is broken by
 * rounds of revision, ever further apart, until one changes nothing that matters. Collective. */
#pragma once

#include "models/gp/objective/assembly.h"

/* As model_stage.review; `self` is the assembly. */
review rounds_review(void *self, double *x, const lbfgs_progress *so_far);

/* The terms' own reviews alone. */
review rounds_review_terms(assembly *gp, double *x, const lbfgs_progress *so_far);

/* As reviser_kind.start, for all. The caller takes up. */
status rounds_start(assembly *gp, const assembly *earlier, failure *error);
