/* The columns by which a table tells its rows apart. Private to io/choose/. Collective. */
#pragma once

#include "io/choose/fields.h"

enum { MOST_KEYS = 8 };

typedef struct {
    field column;
    text_list names; /* [rows.count], in their standard spelling (base/label.h) */
    bool are_numbers;
    bool repeat;     /* often, as groups do; only row names may */
    bool only_count; /* 0, 1, 2, ... or 1, 2, 3, ...; only row names do */
    bool counts_from_one;
} row_key;

typedef struct {
    row_key of[MOST_KEYS];
    size_t count;
} key_list;

/* The row names first, then each column of words that hardly repeat, and each such column of whole
 * numbers under a heading like sample_id. The names lie in `memory`. */
status keys_find(const comm *ranks, const table *rows, pool *memory, key_list *keys,
                 failure *error);

/* As labels_are_names. */
bool field_names_rows(const comm *ranks, field one);
