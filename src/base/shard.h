/* A rank's run of rows. Shards follow each other in rank order and may be empty or uneven. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t global_row; /* an index among all rows; local indices are size_t */

typedef struct {
    global_row total, first;
    size_t count;
} shard;

/* Part `part` of `total` rows dealt as evenly as they go into `parts` runs. */
static inline shard shard_even(global_row total, int part, int parts) {
    const global_row each = total / (global_row)parts, spare = total % (global_row)parts;
    const global_row index = (global_row)part;
    return (shard){.total = total,
                   .first = index * each + (index < spare ? index : spare),
                   .count = each + (index < spare)};
}

static inline bool shard_holds(shard rows, global_row row) {
    return row >= rows.first && row - rows.first < rows.count;
}
