/* Finding q(x) for new rows: each climbs its own bound from one start or several. Local. */
#pragma once

#include "models/gp/posterior/map_search.h"
#include "models/gp/predict/joint.h"
#include "optim/bfgs.h"

enum { INFERENCE_STARTS = 6 };

/* The row that one lane is working on. */
typedef struct {
    bool busy;
    size_t row, start, start_count, starts[INFERENCE_STARTS];
    double tolerance;
    double *y, *noise_var; /* as joint_load_row */
    bfgs search;
} inference_lane;

typedef struct {
    joint *all;
    inference_lane *lanes;
    map_search near; /* with shortcuts: of the rows that the lanes take next */
    size_t block[MAP_SEARCH_LANES], block_count, block_used;
    bool takes_shortcuts;
    anchor_set anchors;
    double *precision;          /* [Q, Q] */
    double *seen, *cap;         /* [D]: as anchors_nearest takes them */
    double *rest, *point;       /* [D], [Q] of scratch */
    double *mean, *var, *value; /* the results: [rows, Q], [rows, Q], [rows] */
} row_inference;

/* The caller checks the pool. */
row_inference row_inference_create(joint *all, matrix anchors, pool *memory);

/* What that takes, less its arrays for each row. */
double row_inference_bytes(size_t lanes, size_t anchors, size_t dims, size_t points,
                           size_t columns);

/* Call this once the pool is checked. */
void row_inference_prepare(row_inference *work);

/* The anchors nearest to a local row, as joint_load_row gives it. */
nearest row_inference_nearest(const row_inference *work, size_t row, const double *y,
                              const double *noise_var, size_t wanted);

/* Gives a slot of `near` a local row, with its own prior. */
void row_inference_load_near(row_inference *work, size_t slot, size_t row);

/* Places this rank's rows, or with `wanted` [rows] only those; false if job->tick said stop. A row
 * with nothing observed gets the prior and the value 0; one whose bound is nowhere finite gets the
 * prior and -infinity. */
bool row_inference_run(row_inference *work, const bool *wanted, const problem *job);
