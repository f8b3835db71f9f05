/* The psi statistics of this rank's rows in one view, and their backward pass. Local: they make no
 * collective. */
#pragma once

#include "models/gp/covariance/covariance.h"
#include "models/gp/data/targets.h"
#include "models/gp/terms/collapsed/sums.h"

typedef struct {
    covariance *features;
    row_moments rows;
    matrix whitener; /* L^-1 */
    matrix scratch;  /* [M, M] */
} row_pass;

typedef struct statistics statistics;

/* Both are false if the job's tick made them give up. */
typedef struct {
    /* Adds to the sums. */
    bool (*forward)(statistics *self, const row_pass *pass, const row_sums *sums);

    /* Takes their gradient back to the covariance, and through it to the rows. */
    bool (*backward)(statistics *self, const row_pass *pass, const sum_gradient *grad,
                     row_gradient grad_rows);

    /* Takes up the targets, and again whenever their imputations change. This touches the memory
     * that the builder took, so call it once that is known to be there. */
    void (*fill)(statistics *self);
} statistics_kind;

struct statistics {
    const statistics_kind *kind;
    size_t lanes; /* the most rows that it hands the covariance at once */
};

/* Null if the pool has failed. */
typedef statistics *statistics_builder(const build_context *build, const targets *Y,
                                       bool rows_are_uncertain);

/* For any rows; and for rows that share their variances, in a table that has no gaps or fills them.
 */
statistics_builder block_statistics, tied_statistics;
