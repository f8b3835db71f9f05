/* The Gram matrix of many rows as L L', by a QR factorisation that never squares them (TSQR:
 * Demmel, Grigori, Hoemmen and Langou 2012). */
#pragma once

#include "comm/comm.h"
#include "linalg/matrix.h"

enum { REDUCTION_BLOCK = 256 }; /* rows absorbed at once */

typedef struct {
    matrix L;      /* lower triangular [width, width] */
    double *block; /* [width, REDUCTION_BLOCK] */
} reduction;

/* Local. The caller checks the pool. */
reduction reduction_create(size_t width, pool *memory);

/* Room for `count` rows, one a column, to fill and then pass to matrix_absorb with L. */
static inline matrix reduction_block(const reduction *self, size_t count) {
    return mat(self->block, self->L.rows, count);
}

/* Turns each rank's L, of its own rows, into that of all rows. Collective. False on a rank where
 * the factorisation failed. */
bool reduction_merge(const reduction *self, const comm *ranks);
