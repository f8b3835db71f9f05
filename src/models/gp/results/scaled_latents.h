/* /embedding: the latent dimensions in use, strongest first, each times sqrt(alpha). Distances in
 * it are in lengthscales, as the covariance sees them. */
#pragma once

#include "models/model.h"

/* Puts embedding_dims, from params/ and `active`. A dimension's strength is alpha times the
 * variance of its rows, which is 1 under the standard prior. Collective. */
status scaled_latents_rank(const comm *ranks, shard rows, bundle *fitted, failure *error);

/* Puts embedding, embedding_dims and names/embedding for the latent means [rows.count, Q], in the
 * order of the model's embedding_dims. A model without those has its `active` dimensions by falling
 * alpha. `model` may be `out`. Collective. */
status scaled_latents_put(const comm *ranks, const bundle *model, const double *means, shard rows,
                          bundle *out, failure *error);
