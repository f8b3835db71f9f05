/* Scoring the rows that a fold holds out. */
#pragma once

#include "fit/dataset.h"

/* Puts the vector log_density: the model's score of the job's units in `fold` (units.h).
 * Collective. */
status fold_score(const model_kind *kind, const problem *job, size_t fold, const bundle *fitted,
                  bundle *out, failure *error);

/* What that takes on this rank for its copies of the rows. Local. */
double fold_scoring_bytes(const problem *job);
