/* A fixed rule for expectations under N(0, I): points of equal weight, in antithetic pairs, with
 * mean 0 and covariance I. So it is exact for cubics. The points are a Latin hypercube (McKay,
 * Beckman and Conover 1979), whitened, so the higher moments are nearly right too. Local. */
#pragma once

#include "base/pool.h"
#include "linalg/matrix.h"

/* [points, dims]: `least_points` of them, an even number, or 2 (dims + 1) if that is more. The
 * caller checks the pool. */
matrix cubature_create(size_t dims, size_t least_points, pool *memory);
