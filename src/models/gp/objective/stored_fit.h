/* A fit's arrays as model.h5 holds them, at any point of the fit. Collective. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Puts params/, and what else the latents and the noise store. */
status snapshot_put_fit(assembly *gp, const double *x, bundle *out, failure *error);

/* Puts objective, explained and posterior/. */
status snapshot_put_posterior(assembly *gp, const double *x, bundle *out, failure *error);

/* One for each view, in `memory`, from a bundle that has had both and which they borrow. */
status snapshot_open(const assembly *gp, const bundle *fitted, pool *memory, snapshot **out,
                     failure *error);
