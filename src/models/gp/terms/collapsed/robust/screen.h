/* The first mends of a GP-LVM, before there is a fit to judge by. A wrong cell that reached the
 * start would get a latent dimension of its own, and would then look right. */
#pragma once

#include "models/gp/terms/collapsed/robust/imputations.h"

/* Judges every cell by a linear model of the others in its row, mends, and does so again until the
 * count settles. Collective. */
status screen_rows(const problem *job, const contaminated_t *likelihood, targets *Y,
                   failure *error);

/* What that takes on this rank. Local. */
double screen_bytes(const table *data);
