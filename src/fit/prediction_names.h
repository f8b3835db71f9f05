/* What a prediction says of its rows, its columns and their scale. */
#pragma once

#include "fit/dataset.h"

/* The rows' names and labels are borrowed from the job's tables. All else is copied, so `out` may
 * outlive the model. The caller checks the pool. Local. */
void prediction_put_names(const problem *job, const bundle *preparation, const bundle *stored,
                          bundle *out);
