/* Vectors of WIDTH doubles, and tiles of DEPTH vectors. */
#pragma once

#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

/* A short loop of fixed length, unrolled so that the arrays it indexes live in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

enum { TILE = WIDTH * DEPTH };

typedef double vector __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t lane_mask __attribute__((vector_size(8 * WIDTH)));
typedef uint64_t lane_bits __attribute__((vector_size(8 * WIDTH)));

/* One number for each of TILE rows. */
typedef struct __attribute__((may_alias)) {
    vector part[DEPTH];
} tile;

/* Row `index` of an array [any, lanes], from lane `first`. */
INLINE tile *tile_at(const double *values, size_t index, size_t lanes, size_t first) {
    return (tile *)(values + index * lanes + first);
}

INLINE vector splat(double value) {
    return value - (vector){0};
}

INLINE vector choose(lane_mask where, vector a, vector b) {
    return (vector)((where & (lane_mask)a) | (~where & (lane_mask)b));
}

INLINE double lane_sum(vector v) {
    typedef double two __attribute__((vector_size(16)));
    two sum = {v[0], v[1]};
    UNROLLED for (int i = 2; i < WIDTH; i += 2) sum += (two){v[i], v[i + 1]};
    return sum[0] + sum[1];
}
