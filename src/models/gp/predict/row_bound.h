/* The bound on one new row's observed cells, with q(u) held fixed (docs/gplvm.md, eq. 11). Each
 * vector lane has a row of its own. Everything here is local. */
#pragma once

#include "models/gp/predict/posterior.h"

typedef struct {
    posterior *fit;
    size_t lanes;
    double *constant, *pull, *H; /* [lanes], [lanes, M], [lanes, M, M] */
    double *cells, *height; /* [lanes]: how many are observed; their log density with no residual */
    double *of_pairs;       /* [pairs, lanes]: L^-T H L^-1 */
    double
        *x; /* [lanes, 2Q], set by the caller: mu, then log S, both in units of the row's prior */
    row_prior *priors;        /* [lanes, Q] */
    double *covariates;       /* [lanes, J] */
    double *value, *gradient; /* [lanes], [lanes, 2Q] */
    /* Scratch. */
    double *mean, *var, *ones; /* [lanes, Q] twice, in a file's coordinates; [Q] */
    double *W, *w, *of_w;      /* [M, lanes]; [lanes, M] each */
    double *picked;     /* [D, M]: the observed columns' weights, over their noise's spread */
    double *half_gamma; /* [D]: 0 where it is not observed */
    double *square;     /* [M, M] */
} row_bounds;

/* The caller checks the pool. */
row_bounds row_bounds_create(posterior *fit, pool *memory);

/* y: [D], centred and scaled, with NaN where it is missing. `known_squares` and `noise_var` [D] are
 * as posterior_known_effect and posterior_row_noise give them. */
void row_bounds_set(row_bounds *bounds, size_t lane, row_moments row, const double *y,
                    double known_squares, const double *noise_var);

/* Of every lane, at x. */
void row_bounds_evaluate(row_bounds *bounds);
