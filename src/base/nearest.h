/* The few nearest of many candidates, nearest first. Ties keep the earlier one. */
#pragma once

#include "base/numbers.h"

enum { MOST_NEAREST = 32 };

typedef struct {
    size_t wanted, count;
    size_t index[MOST_NEAREST + 1];
    double distance[MOST_NEAREST + 1];
} nearest; /* starts as {.wanted = k} */

/* What a candidate must be under to enter. */
static inline double nearest_bar(const nearest *found) {
    return found->count == found->wanted ? found->distance[found->count - 1] : INFINITY;
}

static inline void nearest_offer(nearest *found, size_t index, double distance) {
    size_t place = found->count;
    for (; place > 0 && distance < found->distance[place - 1]; place--) {
        found->distance[place] = found->distance[place - 1];
        found->index[place] = found->index[place - 1];
    }
    found->distance[place] = distance;
    found->index[place] = index;
    found->count = min_size(found->wanted, found->count + 1);
}
