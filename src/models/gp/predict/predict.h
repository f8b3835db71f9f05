/* New rows, as model_kind.predict and decode. Collective. */
#pragma once

#include "models/gp/recipe.h"

/* Places the job's rows in the latent space, and predicts all their cells. */
status predict_by_placing(const problem *job, const recipe *parts, const bundle *stored,
                          bundle *out, failure *error);

/* Puts mean and var at the given points; and if the job has data, their log_density. */
status predict_at_points(const problem *job, const recipe *parts, const table *points,
                         const bundle *stored, bundle *out, failure *error);

/* For both: the job's data, without the cells of columns that the fit never saw. */
status predict_usable_data(const problem *job, const bundle *stored, pool *memory, table *usable,
                           failure *error);
