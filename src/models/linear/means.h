/* The offsets, or mu0, are not left to the optimiser: given the rest, their best values have a
 * closed form. With offsets, mu0 could add nothing to them, and stays 0. A very weak prior, mu0 ~
 * N(0, tau^2 I), keeps mu0 finite where a hidden unit has no other effect. All is local. */
#pragma once

#include "models/linear/inference.h"
#include "models/linear/recordings.h"

/* d = mean y - F1 mean x [m] */
void means_find_unexplained(const recordings *data, const network *net, scratch room, double *d);

/* `inferred` is prepared for this network. False if a decomposition fails. */
bool means_fit(const recordings *data, const inference *inferred, network *net, scratch room);

/* tau^2 */
double means_prior_var(const recordings *data, const network *net);

/* -|mu0|^2 / (2 tau^2) */
double means_log_prior(const recordings *data, const network *net);
