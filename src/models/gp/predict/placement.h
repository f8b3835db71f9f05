/* Finding q(x) for new rows: each climbs its own bound from several starts. Local. */
#pragma once

#include "models/gp/predict/anchors.h"
#include "models/gp/predict/row_bound.h"
#include "optim/bfgs.h"

enum { PLACEMENT_STARTS = 6 };

/* The row that one lane is working on. */
typedef struct {
    bool busy;
    size_t row, start, start_count, starts[PLACEMENT_STARTS];
    double *y, *noise_var; /* [D]: centred and scaled; as posterior_row_noise */
    bfgs search;
} placement_lane;

typedef struct {
    posterior *fit;
    row_moments rows; /* what is known of them */
    row_bounds bounds;
    placement_lane *lanes;
    anchor_set anchors;
    double *plane, *weighted, *precision; /* [D, 1 + Q] as in posterior_tangent, [D, Q], [Q, Q] */
    double *seen, *cap;                   /* [D]: as anchors_nearest takes them */
    double *rest, *point;                 /* [D], [Q] of scratch */
    double *mean, *var, *value;           /* the results: [rows, Q], [rows, Q], [rows] */
} placement;

/* For the job's rows. The caller checks the pool. */
placement placement_create(const problem *job, posterior *fit, matrix anchors, pool *memory);

/* What that takes, less its arrays for each row. */
double placement_bytes(size_t lanes, size_t anchors, size_t dims, size_t points, size_t columns);

/* Call this once the pool is checked. */
void placement_prepare(placement *work);

/* The anchors nearest to a local row, whose y [D] is centred and scaled. */
nearest placement_nearest(const placement *work, size_t row, const double *y, size_t wanted);

/* Places this rank's rows, or with `wanted` [rows] only those; false if job->tick said stop. A row
 * with nothing observed gets the prior and the value 0; one whose bound is nowhere finite gets the
 * prior and -infinity. */
bool placement_run(placement *work, const table *data, const bool *wanted, const problem *job);

/* The Gauss-Newton precision at `point` of a row's x, in units of its prior: I + J' diag(1 / var) J
 * over the observed cells of y. Leaves J in `plane` and gives the Cholesky factor, which is I if
 * there is none. */
matrix placement_curvature(placement *work, size_t row, const double *point, const double *y,
                           const double *var);
