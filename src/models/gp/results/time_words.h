/* What a fit to rows in time keeps of their times, and says of its timescales. */
#pragma once

#include "models/gp/assembly.h"

/* Puts time/time and time/sequence, and adds to the summary. After `active`. Does nothing without
 * times. Collective. */
status time_describe(const assembly *gp, pool *memory, bundle *out, failure *error);
