/* The GLM loops of each set, and the shape of their memory. Private to kernels/. */
#pragma once

#include "base/numbers.h"
#include "kernels/glm.h"

extern const glm_loops GLM_SINGLE_PORTABLE, GLM_SINGLE_AVX2, GLM_SINGLE_AVX512;

/* A product holds LINES x DEPTH vectors of sums in registers. Rows lie in the lanes: DEPTH vectors
 * of them are a group, and a group at one point is a panel. A tile is TILE_COLUMNS columns of as
 * many groups as it takes to have TILE_PANELS panels. */
enum { LINES = 4, DEPTH = 3, TILE_COLUMNS = 96, TILE_PANELS = 8 };

enum { MOST_LANES = 16 };

/* Room for the offset, which is one more feature with the weight 1, and for any set's padding. */
static inline size_t padded_features(size_t features) {
    return round_up(features + DEPTH, MOST_LANES);
}
