/* What a sweep holds out whole: a row, or where rows lie in time a sequence or a block of rows. A
 * row's neighbours in time would give it away. */
#pragma once

#include "models/problem.h"

typedef struct {
    enum { UNIT_ROW, UNIT_SEQUENCE, UNIT_BLOCK } kind;
    uint64_t count;
    shard rows;
    const double *sequence; /* [rows.count], or null */
} held_units;

/* Whole sequences, unless they are fewer than the folds or one has most of the rows. Collective. */
held_units units_of(const problem *job);

/* Of a local row, from 0. Local. */
uint64_t unit_of(const held_units *units, size_t row);
