/* Whether the labels that two tables both have bear out how their rows were paired. */
#pragma once

#include "io/table.h"

typedef enum {
    LABELS_AGREE,
    LABELS_DIFFER,
    LABELS_SHUFFLED /* the same ones, in other rows */
} agreement;

/* The tables have the same shards, and an empty label agrees with any. Describes the worst
 * disagreement in `what`. Collective. */
agreement labels_compare(const comm *ranks, const table *first, const table *other, failure *what);
