/* Holding rows out. Folds depend on the seed and the rows alone,
 * so they are the same for every size and rank count. */
#pragma once

#include "fit/dataset.h"
#include "sweep/units.h"

/* The share of held-out rows that is scored: 1, unless the table is sparse and long. Collective. */
double fold_scored_share(const problem *job);

/* The rows in a fold that are scored, or all those outside it. */
typedef struct {
    const settings *values;
    size_t fold;
    bool held_out;
    double share; /* of those rows */
    held_units units;
} selection;

selection select_fold(const problem *job, size_t fold, bool held_out); /* collective */
bool takes_unit(const selection *wanted, uint64_t unit);
bool is_selected(const selection *wanted, size_t row); /* a local one */

/* Copies the job's scored rows in `fold`, or all those outside it, and gives a job on the
 * copies. Collective. Free the tables whatever the status. */
status fold_take(const problem *job, size_t fold, bool held_out, dataset *tables, problem *part,
                 failure *error);
