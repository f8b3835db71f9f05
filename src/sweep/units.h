/* What a sweep holds out whole: a row, or a sequence or a block of rows where a row's neighbours
 * would give it away. */
#pragma once

#include "models/problem.h"

typedef struct {
    enum { UNIT_ROW, UNIT_SEQUENCE, UNIT_BLOCK } kind;
    uint64_t count;
    shard rows;
    const double *sequence; /* [rows.count], or null */
} held_units;

/* Settles --blocks, unless the user did. `values` are the job's. Collective. */
status units_resolve(const problem *job, settings *values, failure *error);

/* Rows in time go by whole sequences, unless those are fewer than the folds or one has most of the
 * rows. Collective. */
held_units units_of(const problem *job);

/* Of a local row, from 0. Local. */
uint64_t unit_of(const held_units *units, size_t row);
