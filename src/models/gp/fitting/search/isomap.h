/* Coordinates in which distances follow the paths along a sheet: Isomap (Tenenbaum, de Silva and
 * Langford 2000). Local. */
#pragma once

#include "base/pool.h"
#include "linalg/matrix.h"

/* distances: [n, n], squared. Sets coordinates [n, K], K < n, widest first. False if the pool or
 * LAPACK fails. */
bool isomap(matrix distances, matrix coordinates, pool *memory);
