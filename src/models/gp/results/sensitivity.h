/* Which inputs matter to a sparse GP. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Puts sensitivity [Q]: the mean square of the fit's slope in each input, times
 * that input's variance, as a share of the data's variance. Unlike a lengthscale, it can be
 * compared between inputs. Collective. */
status sensitivity_put(const assembly *gp, const snapshot *now, bundle *out, failure *error);
