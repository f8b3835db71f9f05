/* What one view's observed cells add to the bound on a new row, with q(u) held fixed
 * (docs/gplvm.md, eq. 11). Each vector lane has a row of its own. Everything here is local. */
#pragma once

#include "models/gp/posterior/posterior.h"

/* The rows' Gaussians, in a file's coordinates, and what the views make of them. */
typedef struct {
    size_t count;
    double *mean, *var;       /* [lanes, Q], set by the caller */
    double *value, *gradient; /* [lanes], [lanes, 2Q]: in the mean, then in the variance */
} row_lanes;

typedef struct {
    posterior *fit;
    size_t lanes, kinds; /* `kinds` counts the H that it holds: one a lane, or 1 for all */
    double *constant, *natural_mean, *H; /* [lanes], [lanes, M], [kinds, M, M] */
    double *entries,
        *log_normaliser; /* [lanes]: how many are observed; their log density with no residual */
    double *grad_pairs;  /* [pairs, kinds]: L^-T H L^-1 */
    double *half_gamma;  /* [kinds, D]: 0 where it is not observed. H follows from these alone */
    double *covariates;  /* [lanes, J] */
    double *tempering;   /* [lanes]: a factor on the row's terms; 1 unless the caller lowers it */
    double *weight;      /* [lanes]: that times the law's weight, at the last evaluation */
    /* Scratch. */
    double *trace, *gradient; /* [lanes], [lanes, 2Q] */
    double *ones;             /* [Q] */
    double *W, *w, *grad_w;   /* [M, lanes]; [lanes, M] each */
    double *picked;           /* [D, M]: the observed columns' weights, over their noise's spread */
    double *square;           /* [M, M] */
} row_bounds;

/* `rows_are_alike` is a promise that all have every cell, and the same noise. The caller checks the
 * pool. */
row_bounds row_bounds_create(posterior *fit, bool rows_are_alike, pool *memory);

/* y: [D], centred and scaled, with NaN where it is missing. `known_squares` and `noise_var` [D] are
 * as posterior_known_effect and posterior_row_noise give them. */
void row_bounds_set(row_bounds *bounds, size_t lane, row_moments row, const double *y,
                    double known_squares, const double *noise_var);

/* Adds to every lane's value and gradient. */
void row_bounds_add(row_bounds *bounds, const row_lanes *rows);
