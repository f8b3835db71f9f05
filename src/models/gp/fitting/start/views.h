/* The start of several views: their leading components side by side are one table, whose start
 * gives the rows' latents. Collective. */
#pragma once

#include "models/gp/fitting/start/linear_limit.h"
#include "models/gp/objective/assembly.h"

/* That table, less the covariates' effects, with each view scaled to a total variance of 1. It lies
 * in `memory`. */
status views_join(const assembly *gp, pool *memory, targets *joined, failure *error);

/* Sets each view's weights, variances and noise by its regression on the scores. */
status views_start(const assembly *gp, matrix scores, const linear_limit *pca, pool *memory,
                   double *x, failure *error);

/* What the two take on this rank. Local. */
double views_start_bytes(const assembly *gp);
