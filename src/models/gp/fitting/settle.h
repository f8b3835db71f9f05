/* The end of a start or a hand-over, for terms that have weights of their own. Collective. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Once x is whole. */
status settle_terms(assembly *gp, double *x, failure *error);

/* The same after a start, and then fits those weights a little with the rows held: without
 * functions, the rows would only fall back to their prior. An evaluation must follow. */
status settle_start(assembly *gp, double *x, failure *error);

/* What a start takes for such terms on this rank: that, and their linearised tables. Local. */
double settle_bytes(const assembly *gp);
