/* Each view's likelihood, and the options that follow from it. Collective. */
#pragma once

#include "models/model.h"

/* For a fit whose tables are read and not yet prepared: settles --likelihood, --row-totals and
 * --top-columns for every view. Refuses options and entries that do not go with them. `values` are
 * the job's. */
status likelihoods_resolve(const problem *job, settings *values, failure *error);

/* For new rows: refuses entries that a view's likelihood in `stored` cannot take. */
status likelihoods_check_rows(const problem *job, const bundle *stored, failure *error);
