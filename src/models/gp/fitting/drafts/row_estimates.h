/* The latents of a fit's own rows under a draft's functions, by Fisher scoring alone. The optimiser
 * does the rest. */
#pragma once

#include "models/gp/terms/snapshot.h"

typedef enum { FROM_ANCHORS, FROM_OWN_LATENT, STAYING } estimate_start;

/* Sets mean and var [rows, Q], in a file's coordinates, and the views' log depths. `now` has all
 * the views. Collective. */
status row_estimates_find(const problem *job, const snapshot *now, matrix anchors,
                          estimate_start from, double *mean, double *var, failure *error);
