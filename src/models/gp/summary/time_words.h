/* What a fit to rows in time keeps of their times, and says of its timescales. */
#pragma once

#include "models/gp/objective/assembly.h"

/* A slow dimension can be narrower than its prior in every row, and yet say little in all. Sets
 * `information` [Q] to 0 where it says no more than chance would. Local. */
void time_discount(const assembly *gp, const bundle *out, double *information);

/* Puts time/time and time/sequence, and adds to the summary. After `active`. Does nothing without
 * times. Collective. */
status time_describe(const assembly *gp, pool *memory, bundle *out, failure *error);
