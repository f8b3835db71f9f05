/* Columns that repeat each other, found from their correlations. Local. */
#pragma once

#include "base/pool.h"
#include "linalg/matrix.h"

/* Both are [C], and hold columns of the sample. */
typedef struct {
    size_t *original; /* the first that is the same but for units and rounding; often itself */
    size_t *partner; /* of an original: the one other that it is far nearer than any; else itself */
} kinship;

/* sample: [rows, C], with NaN for a missing cell. False if the pool has failed. */
bool kinship_find(matrix sample, pool *memory, kinship *out);
