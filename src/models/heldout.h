/* The two ways to score held-out rows, as model_kind.score (docs/sweep.md). Collective. */
#pragma once

#include "models/model.h"

/* log p(y given inputs), which predict gives. */
heldout_score score_by_density;

/* The predictive log density of a random 30% of each row's cells, given the rest. The cells depend
 * on the seed, the fold and the row alone. */
heldout_score score_by_hidden_cells;
