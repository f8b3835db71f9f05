/* A table of observations, one a row, sharded over the ranks. */
#pragma once

#include "base/log.h"
#include "base/text.h"
#include "comm/comm.h"

/* The entries of this rank's rows that are not 0. Within a row the columns rise. */
typedef struct {
    size_t *starts;    /* [rows.count + 1]: row n has the entries from starts[n] to starts[n + 1] */
    uint32_t *columns; /* [entries] */
    double *values;    /* [entries], all finite */
} sparse_storage;

typedef struct {
    const char *source; /* as the user named it, for messages */
    shard rows;
    size_t columns;
    size_t bins;             /* rows in each trial, if the source has three axes; else 0 */
    double *values;          /* [rows.count, columns]; NaN is a missing entry, all else is finite */
    sparse_storage stored;   /* in place of `values`, which is then null, on all ranks or on none */
    uint64_t missing;        /* missing entries on all ranks together */
    text_list column_names;  /* [columns] */
    text_list row_names;     /* [rows.count] */
    const char *row_heading; /* of a text table's row names, or null */
    bool is_numbered_by_r;   /* so row names 1, 2, 3, ... are R's own count, and no one's choice */
    bool is_text; /* it was read from delimited text, where a label such as NA is missing */
    text_list label_names; /* [L]: the all-text columns, which are left out of `values` */
    text_list labels;      /* [rows.count * L], row by row */
    pool memory;           /* owns all of the above, unless they are borrowed */
} table; /* The width of each text_list is the same on every rank, even on one with no rows. */

/* Sets `missing`, and refuses infinities and entries past LIMIT_MAGNITUDE. Collective. Reading
 * does it; call it on a table that was filled in by hand. */
status table_inspect(const comm *ranks, table *rows, failure *error);

/* A sparse table has no missing entries. */
static inline bool table_is_sparse(const table *rows) {
    return rows->stored.starts != NULL;
}

/* Those entries of a row that take memory: all of them, or of a sparse table those that are not 0.
 */
typedef struct {
    size_t count;
    const double *values;
    const uint32_t *columns; /* null for all */
} held_entries;

static inline held_entries table_held_entries(const table *rows, size_t row) {
    if (!table_is_sparse(rows))
        return (held_entries){rows->columns, rows->values + row * rows->columns, NULL};
    const size_t first = rows->stored.starts[row];
    return (held_entries){rows->stored.starts[row + 1] - first, rows->stored.values + first,
                          rows->stored.columns + first};
}

static inline size_t held_column(held_entries row, size_t index) {
    return row.columns ? row.columns[index] : index;
}

/* One entry of a local row. A sparse table has to be searched. Local. */
double table_search_entry(const table *rows, size_t row, size_t column);

static inline double table_entry(const table *rows, size_t row, size_t column) {
    return table_is_sparse(rows) ? table_search_entry(rows, row, column)
                                 : rows->values[row * rows->columns + column];
}

/* All the entries of a local row, [columns], however the table holds them. Local. */
void table_load_row(const table *rows, size_t row, double *values);

/* Whether every entry of a local row is missing. Local. */
bool table_lacks_row(const table *rows, size_t row);

/* Of a local row, for messages: its name, or its number among all rows. Local. */
static inline phrase table_row_name(const table *rows, size_t row) {
    return text_name_or_number(&rows->row_names,
                               rows->row_names.width ? row : rows->rows.first + row);
}

/* Of a local row's entries, in order. The second takes only those that are not 0, each with its
 * column. Neither depends on the table's form. Local. */
uint64_t table_hash_row(const table *rows, size_t row);
uint64_t table_hash_nonzero(const table *rows, size_t row);

void table_free(table *rows);
