/* A network from the parameters of a model file, for eval and predict. */
#pragma once

#include "models/linear/network.h"
#include "models/model.h"

/* Whether the file is LINEAR_OFFSET's, which has its own names for the offsets and the noises.
 * Local. */
static inline bool stored_is_rival(const bundle *stored) {
    return bundle_find(stored, "params/offset") != NULL;
}

/* The network borrows from `stored`. Collective. */
status stored_network(const problem *job, const bundle *stored, pool *memory, network *net,
                      failure *error);

/* For parameters at which the likelihood cannot be evaluated. */
static inline status stored_refuse_singular(failure *error) {
    return REFUSE(error, "the likelihood is not finite at these parameters: params/A is too large, "
                         "or params/noise_var too small");
}
