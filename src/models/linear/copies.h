/* Output columns that only repeat an input column, as when a table is regressed on itself, or
 * another output. */
#pragma once

#include "models/linear/recordings.h"

typedef struct {
    size_t count;
    size_t output, input; /* the first pair */
} copies;

/* Counts the outputs that equal a + b x for some input x, too closely for chance. Constant columns
 * do not count. The cost is that of one pass over the rows. Collective. */
status copies_find(const recordings *data, copies *out, failure *error);

typedef struct {
    bool
        *of_output; /* [m]: the unit's output repeats another unit's; one of each set is unmarked */
    bool *of_both;  /* [m]: and its input repeats that unit's input */
    bool *is_suspect; /* [m]: it shares its output, but not its input, so that one of the two is
                         wrong */
    size_t count;
    size_t unit, original; /* the first pair */
} duplicates;

/* Likewise for outputs that equal a + b y. The lists come from `memory`. Collective. */
status copies_find_duplicates(const recordings *data, pool *memory, duplicates *out,
                              failure *error);
