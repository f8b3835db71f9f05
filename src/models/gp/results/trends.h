/* Whether a column is higher at one end of a latent dimension than at the other. Where rows lie in
 * clusters, the slopes at the rows miss that: the fit changes between the clusters. */
#pragma once

#include "models/gp/posterior/posterior.h"

/* After embedding_dims. Puts slopes/trend [D, Q]: the slope of the least-squares line through each
 * column's fitted values along each dimension in use, in the data's units; 0 for the others.
 * `means` is [rows.count, Q]. Collective. */
status trends_put(const problem *job, posterior *fit, const double *means, shard rows, bundle *out,
                  failure *error);
