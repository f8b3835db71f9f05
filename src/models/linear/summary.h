/* What a fit found, in figures and in words. */
#pragma once

#include "models/linear/fitter.h"

/* Puts `explained`, `hidden_share`, verdict/ and summary/ for self->net. Collective. */
status summary_put(fitter *self, bundle *out, failure *error);
