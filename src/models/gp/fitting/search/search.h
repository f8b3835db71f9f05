/* What a converged GP fit tries next, as model_kind.propose (docs/methods/size.md). */
#pragma once

#include "models/gp/objective/assembly.h"

status search_propose(void *self, const double *x, int64_t tried[SEARCH_NOTES], alternative *out,
                      failure *error);
status search_move_to(void *self, double *x, const alternative *proposed, failure *error);
