/* What a robust fit found, as arrays and in words. */
#pragma once

#include "models/gp/terms/collapsed/robust/mends.h"

/* noise_var: [D]. Collective. */
status robust_publish(const problem *job, const targets *Y, const noise_law *law,
                      const double *noise_var, bundle *out, failure *error);
