/* What the covariates explain. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Puts covariates/explained and covariates/effects, and their lines of the summary. After `active`.
 * Collective. */
status covariates_describe(const assembly *gp, const snapshot *now, bundle *out, failure *error);
