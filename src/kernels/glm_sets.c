#include "kernels/glm_sets.h"

/* See carve_packed() and carve_tile(). */

size_t glm_packed_length(size_t columns, size_t features) {
    return round_up(columns, LINES) * (2 * padded_features(features) + 2);
}

size_t glm_scratch_length(size_t features, size_t points) {
    const size_t panels = points + TILE_PANELS, widest_vector = MOST_LANES / 2;
    return widest_vector * DEPTH * panels * (3 * padded_features(features) + 2 * TILE_COLUMNS);
}
