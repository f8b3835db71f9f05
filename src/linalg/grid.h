/* The process grid for ScaLAPACK. Wherever a grid is taken, null means "whole, on this rank". */
#pragma once

#include "comm/comm.h"
#include "linalg/matrix.h"

/* All the ranks, as nearly square as their count allows. Collective, as is grid_close. Null if the
 * pool has failed on any rank. */
grid *grid_open(const comm *ranks, pool *memory);
void grid_close(grid *layout);

matrix matrix_take(pool *memory, const grid *layout, size_t rows, size_t columns);

/* This rank's blocks of a matrix that every rank holds whole. Local. */
void matrix_distribute(matrix whole, matrix part);

/* The reverse: every rank gets all of it. `whole` is contiguous. Collective on a grid. */
void matrix_collect(matrix part, matrix whole);
