/* What a fit found, in figures and in words. */
#pragma once

#include "models/linear/fitter.h"

/* Puts `explained`, `hidden_share`, verdict/, heldout/, repeats/, supported/ and summary/ for
 * self->net, which is the network at `best`. Collective. */
status summary_put(fitter *self, position best, bundle *out, failure *error);
