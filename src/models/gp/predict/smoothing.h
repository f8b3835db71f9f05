/* New rows that lie in time: from their places one by one to a path (docs/time.md). */
#pragma once

#include "models/gp/predict/placement.h"
#include "models/gp/time/smoother.h"

/* Rows are in units of their own priors here, so that a guided dimension is N(0, 1) too. */
typedef struct {
    const problem *job;
    placement *placed;
    links chain;
    smoother filter;
    double *path;              /* [1 + rows + 1, 2 Q]: the means, then the variances */
    double *heard;             /* [rows, 2 Q]: the same where its evidence was taken */
    double *last_step, *trust; /* [rows, Q]; [rows]: the share of a step that it takes */
    bool *is_due;              /* [rows]: it has cells, and has moved since then */
    bool *has_cells;           /* [rows] */
    double *value;             /* [rows]: the bound on its cells, when it was last heard */
    double *is_seen;           /* [1 + rows + 1, views]: 1 where the view has cells of the row */
    bool discounts;            /* rows whose noise carries over count for less */
    /* Scratch. */
    size_t *lane_rows;
    double *y, *noise_var;              /* [lanes, D] */
    double *precision, *moments, *step; /* [Q, Q], [Q Q + Q], [Q] */
} smoothing;

/* Warns of times that are unlike the fit's. The caller checks the pool. Collective. */
status smoothing_open(const problem *job, const bundle *stored, placement *placed, pool *memory,
                      smoothing *out, failure *error);

/* Moves the placed rows, and makes each value the row's term of the bound on its sequence. False,
 * on all ranks, if job->tick said stop. Collective. */
bool smoothing_run(smoothing *self);

/* After that: as placement_curvature, with what the other rows say of this one. Local. */
matrix smoothing_curvature(smoothing *self, size_t row);
