/* What the summary says of a fit's noise. Local. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Adds findings and warnings, and with a noise for each column puts noise_sd. */
void noise_describe(const problem *job, const view *table, const posterior *fit, bundle *out);
