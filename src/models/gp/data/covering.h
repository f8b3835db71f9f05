/* A few rows that stand for all, from which the search for another row's latent starts. */
#pragma once

#include "linalg/matrix.h"
#include "models/problem.h"

/* Sets `chosen` [count, Q] on every rank, from this rank's `points` [rows, Q]. Most are drawn at
 * random. The rest lie as far apart as they can, so that a small cluster has some too. `weights`
 * [Q] are on the squared distances. Collective. */
status covering_take_rows(const problem *job, matrix points, const double *weights, matrix chosen,
                          failure *error);
