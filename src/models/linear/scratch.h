/* Room for temporary arrays. A function gets it by value and takes what it needs, so those arrays
 * are safe from the functions that it calls, and are free again when it returns. Local. */
#pragma once

#include "base/pool.h"
#include "linalg/matrix.h"

/* The free slots of each size, ended by a null. A slot holds whatever its last user left. */
typedef struct {
    double **small, **wide, **list;
} scratch;

/* For a network of at most these sizes: m, K and H. The caller checks the pool. */
scratch scratch_create(size_t units, size_t factors, size_t hidden, pool *memory);

/* Only small slots, of up to so many entries: for work that needs no square of the larger size. */
scratch scratch_create_small(size_t entries, pool *memory);

/* Up to [J, J + 1], where J is the larger of K and H. */
matrix scratch_small(scratch *room, size_t rows, size_t columns);

/* Up to [K, m]. */
matrix scratch_wide(scratch *room, size_t rows, size_t columns);

/* Up to [m + J]. */
double *scratch_list(scratch *room);
