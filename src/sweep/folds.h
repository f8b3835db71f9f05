/* Holding rows out, and scoring them. Folds depend on the seed and the rows alone,
 * so they are the same for every size and rank count. */
#pragma once

#include "fit/dataset.h"

/* The share of held-out rows that is scored: 1, unless the table is sparse and long. Collective. */
double fold_scored_share(const problem *job);

/* Copies the job's scored rows in `fold`, or all those outside it, and gives a job on the
 * copies. Collective. Free the tables whatever the status. */
status fold_take(const problem *job, size_t fold, bool held_out, dataset *tables, problem *part,
                 failure *error);

/* Puts the vector log_density: the model's score of the job's units in `fold` (units.h).
 * Collective. */
status fold_score(const model_kind *kind, const problem *job, size_t fold, const bundle *fitted,
                  bundle *out, failure *error);

/* What that takes on this rank for its copies of the rows. Local. */
double fold_scoring_bytes(const problem *job);
