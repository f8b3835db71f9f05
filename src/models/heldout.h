/* The ways to score held-out rows, as model_kind.score (docs/sweep.md). Collective. */
#pragma once

#include "models/model.h"

/* log p(y given inputs), which predict gives. */
heldout_score score_by_density;

/* The other two sum over entries, and allow that a few are outliers. This one takes them all, given
 * the inputs. */
heldout_score score_by_entries;

/* The predictive log density of a random 30% of each row's entries, given the rest. The entries
 * depend on the seed, the fold and the row alone. */
heldout_score score_by_hidden_entries;
