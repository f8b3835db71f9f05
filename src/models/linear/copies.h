/* Output columns that only repeat an input column, as when a table is regressed on itself. */
#pragma once

#include "models/linear/recordings.h"

typedef struct {
    size_t count;
    size_t output, input; /* the first pair */
} copies;

/* Counts the outputs that equal a + b x for some input x, too closely for chance. Constant columns
 * do not count. The cost is that of one pass over the rows. Collective. */
status copies_find(const recordings *data, copies *out, failure *error);
