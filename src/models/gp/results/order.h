/* The one order of a GP-LVM's dimensions, in which its file holds them and everything numbers them:
 * the guided ones, as --prior-mean has them; the others in use, strongest first; and then the idle
 * ones. The model is the same in any order, and the optimiser's vector keeps its own. */
#pragma once

#include "models/gp/objective/assembly.h"

/* After `active` and the embedding's weights. Sorts every array of `out` that the description gives
 * the axis Q, the snapshots with them, and `by_view` [views, Q]. The parts of `gp` stay as they
 * were, so from here on only the snapshots can be evaluated. Collective. */
status order_dimensions(const assembly *gp, const snapshot *now, double *by_view, bundle *out,
                        failure *error);
