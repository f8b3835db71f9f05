/* The extents of a stored array: in words, and cut into tiles. Local. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

/* "30 x 4", for up to three axes. */
static inline phrase shape_phrase(const uint64_t *extents, int axes, bool is_reversed) {
    phrase shape = {{0}};
    for (int i = 0; i < axes; i++) {
        const size_t used = strlen(shape.text);
        snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRIu64, i ? " x " : "",
                 extents[is_reversed ? axes - 1 - i : i]);
    }
    return shape;
}

/* A tile of up to `chunks` whole chunks, so that none is inflated twice. The last axis is filled
 * first. No extent is 0; a chunk's extent of 0 counts as 1. */
static inline void tile_choose(int axes, const uint64_t *extents, const uint64_t *chunk,
                               size_t chunks, uint64_t *tile) {
    for (int axis = axes; axis-- > 0;) {
        const size_t width = max_size(chunk[axis], 1);
        const size_t across = max_size(min_size(chunks, (extents[axis] - 1) / width + 1), 1);
        tile[axis] = width * across;
        chunks /= across;
    }
}

/* From `first` to the edge of its tile, or to `end`. */
static inline uint64_t tile_reach(uint64_t tile, uint64_t first, uint64_t end) {
    return min_size(tile - first % tile, end - first);
}
