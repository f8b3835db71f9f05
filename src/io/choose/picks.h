/* Which fields of its source each option takes, and which it leaves. Private to io/choose/. */
#pragma once

#include "io/choose/sources.h"
#include "io/choose/where.h"

typedef enum { LEFT_TO_ANOTHER, LEFT_BY_DROP, LEFT_BY_WHERE, LEFT_BY_FIT, NOT_LEFT } left_reason;

/* Indices of fields. Only a use of a whole table leaves any. */
typedef struct {
    size_t *taken, count;
    size_t *left, left_count;
    left_reason *reasons; /* [left_count] */
    bool lacks_row_names; /* what was read as such is a label */
} picks;

typedef struct {
    const choosing *how;
    table_choice *choices;
    size_t count;
    sources read;
    const table *searched[2 * MOST_CHOICES]; /* for the names in --drop and --where */
    size_t searched_count;
    row_choice conditions;
    picks picked[MOST_CHOICES];
} picking;

/* Fills `picked`, and logs it. Collective. */
status picks_make(picking *it, failure *error);
