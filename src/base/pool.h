/* Memory with one owner. Take what is needed, check once, and free it all together:
 *
 *     double *a = pool_doubles(&memory, rows, columns), *b = pool_doubles(&memory, rows, 1);
 *     TRY(pool_check(&memory, error));
 *
 * Blocks are zeroed and aligned to 64 bytes. Their pages cost nothing until they are touched, so
 * `bytes` is an estimate that can be shown, or refused, before the work starts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    struct pool_block *blocks;
    double bytes; /* asked for, granted or not */
    bool failed;
} pool; /* starts as {0} */

/* Null only when it fails, which the pool remembers. A count of 0 is fine. */
void *pool_take(pool *memory, size_t count, size_t size);
double *pool_doubles(pool *memory, size_t rows, size_t columns);
char *pool_copy_text(pool *memory, const char *text);

static inline status pool_check(const pool *memory, failure *error) {
    return memory->failed ? FAIL(error, "out of memory: %.0f MiB were needed on one rank",
                                 memory->bytes / (1 << 20))
                          : STATUS_OK;
}

/* Frees one block early. Memory that is not the pool's own is left alone. */
void pool_give_back(pool *memory, const void *taken);

/* Likewise for all but the first `bytes` of a block, which stay where they are. */
void pool_shrink(pool *memory, const void *taken, size_t bytes);

/* Takes over the blocks of `other`, which is left empty. */
void pool_absorb(pool *memory, pool *other);

void pool_free(pool *memory);
