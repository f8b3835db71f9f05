/* What became of the dimensions that --prior-mean guides. */
#pragma once

#include "models/gp/objective/assembly.h"

/* A narrow prior makes q(x) narrow whatever the data. So their `information` is taken from `use`
 * [views, Q], as slopes_find_use: what a row's entries alone would say of its latent. Local. */
void guides_inform(const guide *guidance, matrix use, bundle *out);

/* Puts prior/moved and its lines of the summary. After `active`. Collective. */
void guides_describe(const assembly *gp, const snapshot *now, bundle *out);
