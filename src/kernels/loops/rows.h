/* Small problems side by side, one in each lane: for inferring rows' latents. */
#pragma once

#include <math.h>

#include "kernels/loops/vector.h"
#include "kernels/sets.h"

INLINE void offer_terms(const double *terms, size_t index, const int count, size_t stride,
                        size_t width, const double *weights, size_t lanes, tile *least,
                        tile *where) {
    vector sum[PAIRS_AT_ONCE][DEPTH] = {0};
    size_t k = 0;
    do {
        const tile *weight = tile_at(weights, k, lanes, 0);
        UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < DEPTH; r++)
            sum[j][r] += weight->part[r] * terms[(index + (size_t)j) * stride + k];
    } while (++k < width);
    UNROLLED for (int j = 0; j < count; j++) UNROLLED for (int r = 0; r < DEPTH; r++) {
        where->part[r] =
            choose(sum[j][r] < least->part[r], splat((double)(index + (size_t)j)), where->part[r]);
        least->part[r] = smaller(sum[j][r], least->part[r]);
    }
}

static void find_least(const double *terms, size_t count, size_t stride, size_t width,
                       const double *weights, size_t lanes, double *least, double *where) {
    for (size_t first = 0; first < lanes; first += TILE) {
        tile found, index = {0};
        UNROLLED for (int r = 0; r < DEPTH; r++) found.part[r] = splat(INFINITY);
        size_t i = 0;
        for (; i + PAIRS_AT_ONCE <= count; i += PAIRS_AT_ONCE)
            offer_terms(terms, i, PAIRS_AT_ONCE, stride, width, weights + first, lanes, &found,
                        &index);
        for (; i < count; i++)
            offer_terms(terms, i, 1, stride, width, weights + first, lanes, &found, &index);
        *tile_at(least, 0, lanes, first) = found;
        *tile_at(where, 0, lanes, first) = index;
    }
}

static void find_grams(const double *plane, const double *weights, size_t columns, size_t width,
                       size_t lanes, double *grams) {
    for (size_t first = 0; first < lanes; first += TILE)
        for (size_t i = 0; i < width; i++)
            for (size_t j = 0; j <= i; j++) {
                tile sum = {0};
                for (size_t c = 0; c < columns; c++)
                    UNROLLED for (int r = 0; r < DEPTH; r++) sum.part[r] +=
                        tile_at(weights, c, lanes, first)->part[r] *
                        tile_at(plane, c * width + i, lanes, first)->part[r] *
                        tile_at(plane, c * width + j, lanes, first)->part[r];
                *tile_at(grams, pair_count(i) + j, lanes, first) = sum;
            }
}
