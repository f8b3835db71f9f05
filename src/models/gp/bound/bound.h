/* The M x M algebra of one view: sums in, the bound without its KL term and its slopes out
 * (docs/gplvm.md, eq. 5 to 7). Written once for LAPACK and ScaLAPACK: on a grid all but
 * bound_create are collective, and otherwise all are local. */
#pragma once

#include "models/gp/bound/solver.h"
#include "models/gp/sums.h"
#include "models/model.h"

/* Pattern g is this rank's to solve if g % hands == hand. */
typedef struct {
    size_t hand, hands;
} dealing;

typedef struct {
    const problem *job;
    const targets *Y;
    dealing deal;
    size_t known;    /* the last so many of the M features are exact, and have no trace term */
    matrix whitener; /* L^-1 [M, M], whole on this rank */
    matrix square;   /* [M, M] of scratch, whole on this rank */
    struct {         /* on the grid, if there is one */
        matrix whitener, phi, scratch, of_whitened_K;
    } on;
    pattern_solution solution; /* of the pattern in hand, with room for the widest */
} bound;

/* The caller checks the pool. */
bound bound_create(const problem *job, const targets *Y, size_t levels, size_t points, size_t known,
                   const grid *ranks, dealing deal, pool *memory);

/* Sets the whitener from K, to which it adds the jitter. False if that will not factor. */
bool bound_whiten(const bound *F, matrix K, double jitter);

/* Both handle this rank's patterns, leave 0 for the others', and add to the totals. They are false
 * if a matrix will not factor, or if the job's tick made them give up. A pattern's slopes are
 * written after its sums are read, so they may lie in the same place. */
bool bound_find_slopes(const bound *F, variances levels, const row_sums *sums,
                       const sum_slopes *slopes, matrix of_K, bound_totals *totals);

/* Once all patterns' slopes are on this rank: takes of_cross through the whitener. */
void bound_finish_slopes(const bound *F, const sum_slopes *slopes);

/* q(u) at its optimum; columns are by place. Starts as zeros. */
typedef struct {
    double *inverse;  /* [G, M, M]: B^-1, of each pattern's column with the largest gamma */
    double *weights;  /* [D, M]: a' */
    double *residual; /* [D] */
} bound_posterior;

bool bound_find_posterior(const bound *F, variances levels, const row_sums *sums,
                          const bound_posterior *found, bound_totals *totals);
