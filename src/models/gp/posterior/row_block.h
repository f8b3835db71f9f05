/* A block of rows whose latents are to be inferred, as the likelihoods see them. A row has C
 * numbers, those of its views side by side, each with the linear predictor
 *
 *     eta = known + weights . k(Z, x) + depth
 *
 * Its unknowns are x, in a file's coordinates, and then a `depth` for each view that has depths:
 * the row's log depth, less the guess that `known` includes. Local. */
#pragma once

#include "models/gp/posterior/posterior.h"

enum { BLOCK_LANES = POSTERIOR_LANES };

typedef struct {
    posterior *fit;
    matrix weights; /* [its numbers, the features that are not known] */
    size_t first;   /* of its numbers */
    size_t depth;   /* that unknown's index, or 0 if it has none */
} block_view;

typedef struct {
    block_view views[MOST_VIEWS];
    size_t view_count, dims, columns; /* `dims` counts all the unknowns; C */
    bool is_gaussian;                 /* in every view */
} row_layout;

/* `layout` starts as {0}. `weights` are the fit's `feature_weights`, or a projection of them. */
void row_layout_add(row_layout *layout, posterior *fit, matrix weights);

typedef struct {
    row_layout layout;
    bool keeps_slopes;
    /* Set by the caller. */
    observed_row rows; /* [lanes, C] each */
    row_prior *prior;  /* [lanes, dims] */
    /* By row_block_linearise, with the rows in the order listed. */
    size_t stride;
    double *deviance; /* [lanes] */
    double *grams;    /* [pairs of 1 + dims, stride]: of [g / c | J], weighted by c */
    double *plane;    /* [C, 1 + dims, stride]: that matrix, if it `keeps_slopes` */
    /* Scratch. */
    double *tangents, *tile_grams, *weights, *means;
    double *eta, *gradient, *curvature;
} row_block;

/* The caller checks the pool. */
row_block row_block_create(const row_layout *layout, bool keeps_slopes, pool *memory);
double row_block_bytes(size_t dims, size_t points, size_t columns);

/* means [count, C] = weights . k(Z, x), at no more than a block of points [count, dims]. */
void row_block_decode(const row_block *self, matrix points, matrix means);

/* Sets `deviance` alone, for the first rows at those points [count, dims]. */
void row_block_measure(row_block *self, matrix points);

/* For the rows that `lanes` lists, at those points. */
void row_block_linearise(row_block *self, const size_t *lanes, matrix points);
