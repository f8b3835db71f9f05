/* Symmetric matrices as the psi loops hold them: the lower triangle, pair by pair. Local. */
#pragma once

#include "linalg/matrix.h"

void pairs_unpack(const double *pairs, matrix square);

/* The gradient in the pairs, `stride` apart, from that in the elements of the matrix. */
void pairs_pack_gradient(matrix square, size_t stride, double *pairs);
