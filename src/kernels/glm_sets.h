/* The GLM loops of each set, and the shape of their memory. Private to kernels/. */
#pragma once

#include "base/numbers.h"
#include "kernels/glm.h"

extern const glm_loops GLM_SINGLE_PORTABLE, GLM_SINGLE_AVX2, GLM_SINGLE_AVX512;

/* A product holds LINES x DEPTH vectors of sums in registers. Rows lie in the lanes: DEPTH vectors
 * of them are a group, and a group at one point is a panel. A tile is TILE_COLUMNS columns of as
 * many groups as make up to TILE_PANELS panels, and at least one group. */
enum { LINES = 4, DEPTH = 3, TILE_COLUMNS = 96, TILE_PANELS = 8 };

enum { MOST_LANES = 16 };

/* The offset is one more feature, whose weight is 1. */
static inline size_t padded_features(size_t features) {
    return round_up(features + 1, MOST_LANES);
}
