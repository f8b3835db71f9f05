/* Where one guided dimension starts: along a curve through the leading components, by EM. Coarse
 * values such as a capture time are so spread out in the data's own order, and unknown ones are
 * filled in. Latents are standardized, as in the fit. */
#pragma once

#include "linalg/matrix.h"
#include "models/gp/latents/latents.h"

/* Smooth functions of a latent: Gaussian bumps, evenly spaced from `low` to `high`. */
typedef struct {
    size_t count;
    double low, high;
} bumps;

enum { MOST_BUMPS = 12 };

/* values: [count]. Local. */
void bumps_at(const bumps *basis, double latent, double *values);

/* Over the given values of dimension q, and as many as the rows can bear. Collective. */
bumps bumps_over(const problem *job, const guide *guidance, size_t q);

/* scores: [rows, P], of unit variance, on components with those eigenvalues. Sets column q of
 * `coordinates`, and `roughness` to the curve's mean square slope over its variance: 1 for a
 * straight line. Collective. */
status curve_infer_rows(const problem *job, const guide *guidance, size_t q, matrix scores,
                        const double *eigenvalues, matrix coordinates, double *roughness,
                        pool *memory, failure *error);
