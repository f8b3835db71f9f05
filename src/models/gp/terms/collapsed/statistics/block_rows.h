/* What the passes have in common, a block of rows at a time. Local. */
#pragma once

#include "base/numbers.h"
#include "linalg/lanes.h"
#include "models/gp/terms/collapsed/statistics/statistics.h"

/* With its spare lanes, so that products run on whole vectors. */
static inline matrix block_padded(matrix block) {
    return mat(block.at, block.rows, block.stride);
}

/* The lanes of equal blocks that have at most about `most` rows. */
static inline size_t block_lanes(const build_context *build, const targets *Y, size_t most) {
    const size_t rows = max_size(1, Y->data->rows.count), count = (rows + most - 1) / most;
    return round_up((rows + count - 1) / count, build->simd->tile);
}

enum { BLOCK_ROWS = 192 }; /* so that a block stays in cache */

/* Psi1' of the block from local row `first`. Every sum over rows is quadratic in the features and
 * the targets, so the root of a row's weight on both weighs it. `roots` is [lanes] of scratch. */
static inline matrix block_expect(covariance *features, row_moments rows, const targets *Y,
                                  size_t first, double *roots) {
    const matrix psi =
        features->kind->expect(features, row_moments_from(rows, first),
                               min_size(features->lanes, Y->data->rows.count - first));
    if (!Y->imputations)
        return psi;
    for (size_t n = 0; n < psi.columns; n++)
        roots[n] = sqrt(targets_weight(Y, first + n));
    for (size_t m = 0; m < psi.rows; m++)
        for (size_t n = 0; n < psi.columns; n++)
            psi.at[m * psi.stride + n] *= roots[n];
    return psi;
}

/* W = whitener psi, in `room`. */
static inline matrix block_whiten(const kernel_set *simd, matrix whitener, matrix psi,
                                  double *room) {
    const matrix W = mat_strided(room, psi.rows, psi.columns, psi.stride);
    lanes_triangular_multiply(simd, whitener, block_padded(psi), block_padded(W));
    return W;
}
