/* The two forms of a table: from one to the other, and which suits its entries. */
#pragma once

#include "io/table.h"

/* Zeroed arrays for so many rows and entries. The caller checks the pool. Local. */
sparse_storage sparse_storage_take(pool *memory, size_t rows, size_t entries);

/* The entries of a sparse table on this rank. Local. */
static inline size_t sparse_entries(const table *rows) {
    return rows->stored.starts[rows->rows.count];
}

/* The same on all ranks together. Collective. */
uint64_t sparse_all_entries(const comm *ranks, const table *rows);

/* Gives the sparse form's memory back, leaves a dense table as it is, and refuses with the figure
 * if a node lacks the memory. Collective. */
status sparse_make_dense(const comm *ranks, table *rows, failure *error);

/* Makes the table sparse if it is large, complete and mostly 0, and else dense. The form follows
 * from the entries alone, so neither the file's format nor the rank count has a say. Collective. */
status sparse_settle(const comm *ranks, table *rows, failure *error);
