/* A network from the parameters of a model file, for eval and predict. */
#pragma once

#include "models/linear/network.h"
#include "models/model.h"

/* The network borrows from `stored`. Collective. */
status stored_network(const problem *job, const bundle *stored, pool *memory, network *net,
                      failure *error);

/* For parameters at which the likelihood cannot be evaluated. */
static inline status stored_refuse_singular(failure *error) {
    return REFUSE(error, "the likelihood is not finite at these parameters: params/A is too large, "
                         "or params/noise_var too small");
}
