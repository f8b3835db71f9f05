/* The test for tables with too few rows for a free regression. If Y = X W + E with a symmetric W of
 * any rank, then D = X Y' - Y X' = X E' - E X' is noise alone. On the eigenvectors of
 * X diag(noise) X', with the eigenvalues w, its entries are independent and have the variances
 * w_j + w_k. A hidden input z that drives the units by f adds X f z' - z f'X', which has rank 2.
 * Noise N in the inputs, of the variances V, adds N Y' - Y N', and so Y V Y' to that matrix. */
#pragma once

#include "models/linear/verdict/evidence.h"

/* Whether X Y' is less symmetric than noise would make it. Collective. */
status symmetry_test(const test_data *from, evidence *out, failure *error);

/* The memory that it takes on this rank. Local. */
double symmetry_bytes(const problem *job);
