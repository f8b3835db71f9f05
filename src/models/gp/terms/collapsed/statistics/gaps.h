/* A block of rows with missing entries. Each pair term is found once, and spread over the patterns
 * by a product with a mask. A pattern's W W' comes from the rows that set it apart: it is that of
 * all rows less its missing ones if it is mostly observed, and else that of its observed ones.
 * Local. */
#pragma once

#include "models/gp/terms/collapsed/statistics/statistics.h"

typedef struct {
    const kernel_set *simd;
    const targets *Y;
    size_t points;
    pattern_run run;
    size_t rows, stride;            /* of the block in hand */
    double *mask;                   /* [G, stride]: 1 where the pattern observes the row */
    double *terms;                  /* [pairs, stride]: the pair terms, or the gradient in them */
    double *W, *grad_psi;           /* [rows, M]: row by row, unlike the block's own */
    size_t *picked;                 /* [rows]: those that set the pattern in hand apart */
    double *picked_W, *picked_grad; /* [rows, M] */
} gaps;

/* The caller checks the pool. */
gaps gaps_create(const kernel_set *simd, const targets *Y, size_t points, size_t lanes,
                 bool rows_are_uncertain, pool *memory);

/* Takes up the block that begins at local row `first`, with its W [M, rows]. */
void gaps_begin(gaps *block, pattern_run run, size_t first, matrix W);

/* Adds each pattern's difference from all rows, or from none, and its pair sums. */
void gaps_add_sums(const gaps *block, covariance *features, const row_sums *sums);

/* Adds those differences' gradient to grad_psi [M, rows], and gives the block's whole feature
 * gradient. */
feature_gradient gaps_add_gradient(const gaps *block, const sum_gradient *grad, matrix grad_psi);
