/* Whether the columns that two tables both have bear out how their rows were paired. Private to
 * io/choose/. Collective. */
#pragma once

#include "io/choose/fields.h"

typedef enum {
    LABELS_AGREE,
    LABELS_DIFFER,
    LABELS_SHUFFLED /* the same ones, in other rows */
} agreement;

/* The tables have the same shards, and a missing value agrees with any. Describes the first
 * disagreement in `what`. */
agreement fields_compare(const comm *ranks, field first, field other, failure *what);
