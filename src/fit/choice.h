/* What each role takes of its source: named columns, the data's rows, --drop and --where. */
#pragma once

#include "models/model.h"

/* Fills the empty tables from the sources in the job's settings. For a fit, `fitted` is null and
 * the names of what was left out go into the tables' preparation; else those that it has there are
 * left out again. Collective. */
status choice_read(const model_kind *kind, const bundle *fitted, const problem *job,
                   dataset *tables, failure *error);
