/* The tables of eval and predict, held against the model that was fitted. */
#pragma once

#include "fit/dataset.h"

/* Puts the tables' columns in the stored order, by name where both sides have names, and refuses
 * those that do not match or do not suit the model. Leaves all the model's views in its order; for
 * predict, one that was not given has only missing entries. The job points at `tables`. Collective.
 */
status new_tables_match(const problem *job, const model_kind *kind, dataset_use use,
                        const bundle *arrays, dataset *tables, failure *error);
