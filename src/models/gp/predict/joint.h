/* New rows as all of a model's views see them. A joint row has the views' columns side by side,
 * each centred and scaled, with NaN for a cell that is missing or judged wrong. Local, unless it
 * says otherwise. */
#pragma once

#include "models/gp/predict/outlier_filter.h"
#include "models/gp/predict/row_bound.h"
#include "models/views.h"

typedef struct {
    const char *name;
    const problem *job; /* whose data it is */
    view_job room;
    posterior *fit;
    outlier_filter entries;
    row_bounds bounds;
    size_t first; /* of its columns in a joint row */
} joint_view;

typedef struct {
    joint_view *views;
    size_t view_count, dims, columns, row_count;
    const guide *guided;
    row_moments rows;    /* what is known of them */
    bool rows_are_alike; /* all have every cell, and the same noise */
    row_lanes lanes;
    double *plane; /* [columns, 1 + Q]: as in posterior_tangent, but along the prior's units */
    double *weighted, *effect; /* [columns, Q] and [columns] of scratch */
} joint;

/* Borrows `stored`, and checks the pool. Collective. */
status joint_open(const problem *job, const recipe *parts, const bundle *stored, pool *memory,
                  joint *out, failure *error);

static inline row_prior joint_prior(const joint *all, size_t row, size_t q) {
    return guide_prior(all->guided, row_moments_from(all->rows, row).given, q);
}

/* Sets a joint row y and its noise, as posterior_row_noise. Gives the count of its observed cells.
 */
size_t joint_load_row(const joint *all, size_t row, double *y, double *noise_var);

/* Gives a lane that row. Then the second sets the value and the gradient of every lane. */
void joint_set_lane(joint *all, size_t lane, size_t row, const double *y, const double *noise_var);
void joint_evaluate(joint *all);

/* Sets one view's part of `plane`, at a point in a file's coordinates. */
void joint_find_plane(joint *all, const joint_view *one, size_t row, const double *point);

/* P [Q, Q] += J' diag(1 / var) J over the observed cells of y, in its lower triangle and in units
 * of the row's prior. Leaves the planes of the views that have such cells. */
void joint_add_curvature(joint *all, size_t row, const double *point, const double *y,
                         const double *var, matrix P);
