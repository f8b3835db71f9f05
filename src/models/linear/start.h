/* The start: the best of a few guesses (guess.h). */
#pragma once

#include "models/model.h"

/* As model_kind.start. The context is a fitter. */
status linear_start(void *context, double *x, failure *error);

/* What that takes beyond the model's pool, on this rank. Local. */
double linear_start_bytes(const void *context);
