/* What the summary says of a fit's noise. Local. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Of the data's variance; with a noise for each column, the mean of the columns' shares. */
double noise_share(const view *table, const posterior *fit);

/* Adds findings and warnings, and with a noise for each column puts noise_sd. */
void noise_describe(const problem *job, const view *table, const posterior *fit, bundle *out);
