/* The entries of a sparse matrix as a file delivers them, in any order, on their way to
 * sparse_storage. They wait in bands of rows, and each band is given up as soon as it is sorted, so
 * the two forms never exist side by side. Local. */
#pragma once

#include "io/table.h"

typedef struct {
    uint32_t row, column; /* the row within its band */
    double value;
} waiting_entry;

enum { MOST_BANDS = 64, CHUNK_ENTRIES = (1 << 16) - 1 };

typedef struct entry_chunk {
    struct entry_chunk *next;
    size_t count;
    waiting_entry entries[CHUNK_ENTRIES];
} entry_chunk;

typedef struct {
    size_t rows, columns;
    unsigned band_bits; /* a band has 2^band_bits rows */
    entry_chunk *first[MOST_BANDS], *last[MOST_BANDS];
    double bytes, most_bytes;
    bool is_open, failed;
} entry_store; /* starts as {0} */

void entries_open(entry_store *store, size_t rows, size_t columns);

/* A new last chunk for the band. Null if there is no memory, which the store remembers. */
entry_chunk *entries_extend(entry_store *store, size_t band);

static inline void entries_add(entry_store *store, size_t row, size_t column, double value) {
    const size_t band = row >> store->band_bits;
    entry_chunk *chunk = store->last[band];
    if (!chunk || chunk->count == CHUNK_ENTRIES)
        chunk = entries_extend(store, band);
    if (chunk)
        chunk->entries[chunk->count++] =
            (waiting_entry){(uint32_t)(row - (band << store->band_bits)), (uint32_t)column, value};
}

/* Empties the store into `out->stored`. Repeated entries add up in the order in which they came,
 * and zeros are left out. NaN and infinities are kept, for table_inspect to find. */
status entries_finish(entry_store *store, table *out, failure *error);

void entries_free(entry_store *store);
