/* Leading principal components across ranks, by subspace iteration (Halko, Martinsson and Tropp
 * 2011): no N x N or D x D matrix. */
#pragma once

#include "models/gp/data/targets.h"
#include "models/model.h"

/* scores: [rows, count] with `stride`, each column of unit variance, or 0 where its eigenvalue is.
 * eigenvalues: [count], of the covariance, largest first. components: [count, D] by position, of
 * unit length; may be null. count <= D. Missing entries are filled from the components as they
 * settle, and the eigenvalues are scaled to the variance of the observed ones. The same for any
 * rank count, to rounding. Collective. */
status pca_find(const problem *job, const targets *Y, size_t count, double *scores, size_t stride,
                double *eigenvalues, double *components, failure *error);

/* What that takes on this rank. Local. */
double pca_bytes(const table *data, size_t count);
