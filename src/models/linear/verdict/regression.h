/* The test for tables with more rows than units. A hidden input correlates the units' residuals,
 * which no linear map, baseline or unequal noise can. Noise in the inputs can, so where there is a
 * correlation, noise_null.c asks whether it is of that kind. */
#pragma once

#include "models/linear/verdict/evidence.h"

/* Whether what a free regression on the inputs leaves is more correlated between units than noise
 * in the inputs would make it. It may take rows out of use. Collective. */
status regression_test(test_data *from, evidence *out, failure *error);

/* The memory that it takes on this rank. Local. */
double regression_bytes(const problem *job);
