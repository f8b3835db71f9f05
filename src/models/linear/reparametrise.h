/* Drawing a new parametrisation, perhaps for a network with one hidden unit or one factor fewer. */
#pragma once

#include "models/linear/fitter.h"

typedef enum { DROP_NOTHING, DROP_HIDDEN_UNIT, DROP_FACTOR } drop;

/* Drops the weakest unit or factor from the network that the fitter has just evaluated, and writes
 * the rest to `to` in a new parametrisation. If that has the prior on, its precisions are updated.
 * The root does the work and broadcasts it. Collective. After false, `to` is unusable. */
bool reparametrise_network(fitter *self, drop wanted, position to);

/* The same for the network at `at`, in place. Also false if there is nothing to drop. */
bool reparametrise_position(fitter *self, drop wanted, position at);
