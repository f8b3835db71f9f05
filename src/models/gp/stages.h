/* The parts of one evaluation of the bound. Private to it. */
#pragma once

#include "models/gp/bound.h"

/* rows.c, local: adds this rank's rows to the zeroed sums, or carries the slopes back to them.
 * Both are false if the job's tick made them give up. */
void rows_take_memory(bound *F, pool *memory);
void rows_load_targets(bound *F);
bool rows_forward(bound *F, const gp_point *at);
bool rows_backward(bound *F, const gp_point *at, double *of_rows);

/* algebra.c, collective. */
void algebra_take_memory(bound *F, pool *memory);

/* Sets the whitener; false if K will not factor. */
bool algebra_whiten(bound *F, const gp_point *at);

/* Turns the reduced sums into the value and what the purpose needs. */
void algebra_solve(bound *F, const gp_point *at, bound_purpose purpose);

/* Local: adds the slope in the inducing points that comes through K. */
void algebra_carry_back(bound *F, const gp_point *at);

/* Local. The lower triangle, pair by pair, as a symmetric matrix; and the slopes in such pairs from
 * those in a symmetric matrix, `stride` apart. */
void pairs_unpack(const double *pairs, size_t points, double *square);
void pairs_pack_slopes(const double *square, size_t points, size_t stride, double *pairs);
