/* Points to decode, by the headings that `ardent export` writes. */
#pragma once

#include "models/model.h"

/* Gives `points` the model's latent coordinates, in memory from the pool. Columns headed latent_1,
 * latent_2 and so on are matched by name. Those headed dimension_1 and so on are of /embedding, and
 * are scaled back. With neither, they are taken by position. Collective. */
status headings_resolve(const problem *job, const bundle *stored, pool *memory, table *points,
                        failure *error);
