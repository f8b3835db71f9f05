/* The training rows from which a row's search for its latent starts. Local. */
#pragma once

#include "base/nearest.h"
#include "linalg/matrix.h"
#include "models/gp/data/guide.h"

typedef struct {
    matrix points, decoded; /* latents [A, Q], and the functions' means there [A, D] */
} anchor_set;

/* By sum_d precision_d min((y_d - decoded_d)^2, cap_d), over the entries whose precision is not 0.
 * A cap of DBL_MAX is none. */
nearest anchors_nearest(const anchor_set *anchors, size_t wanted, const double *y,
                        const double *precision, const double *cap, const guide *guidance,
                        const double *given);

/* A copy in which anchor a lies in region a % groups, the leaves of a k-d tree. A search of each
 * group then also finds a fold that few rows lie on. Distances count `weights` [Q] times their
 * squares. `groups` is a power of 2. The caller checks the pool. */
matrix anchors_by_region(matrix points, const double *weights, size_t groups, pool *memory);
