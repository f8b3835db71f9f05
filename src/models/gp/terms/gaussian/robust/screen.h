/* The first search for outliers in a GP-LVM, before there is a fit to test them against. An outlier
 * that reached the start would get a latent dimension of its own, and would then look like an
 * inlier. */
#pragma once

#include "models/gp/terms/gaussian/robust/imputations.h"
#include "models/gp/terms/view.h"

/* Classifies every entry by a linear model of the others in its row, imputes, and does so again
 * until the count settles. If there is an `earlier` view of fewer rows, which are classified
 * already, the model is theirs and once will do. Collective. */
status screen_rows(const kernel_set *simd, view *table, const view *earlier,
                   const contaminated_t *likelihood, failure *error);

/* What that takes on this rank. Local. */
double screen_bytes(const table *data);
