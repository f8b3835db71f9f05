/* A guess at 1 / curvature in each of the optimiser's coordinates, mostly from Fisher's
 * information. It changes how fast a fit converges, but not to what. */
#pragma once

#include "models/linear/fitter.h"

/* For the position that the fitter has just evaluated. Local. */
void preconditioner_estimate(const fitter *self, position at, coordinates gradient,
                             coordinates preconditioner);
