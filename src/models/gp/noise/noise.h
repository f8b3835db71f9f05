/* A view's noise, and the height of its signal above it. Everything here is local. */
#pragma once

#include "models/gp/bound/solver.h"
#include "models/gp/part.h"

typedef struct noise noise;

typedef struct {
    const pattern_solver *solver;

    /* Sets its blocks of x so that `load` gives these. */
    void (*start_at)(const noise *self, variances levels, double *x);

    variances (*load)(const noise *self, const double *x);
    void (*pull_back)(const noise *self, const double *x, const bound_totals *totals, pace speed,
                      double *gradient, double *reach);
    void (*store)(const noise *self, const double *x, bundle *out);
    void (*adopt)(noise *self);
} noise_kind;

struct noise {
    const noise_kind *kind;
};

/* Of the data's variance. A fit that passes through the data stays finite. */
#define NOISE_FLOOR 1e-8

/* Null if the pool has failed. */
typedef noise *noise_builder(const workshop *shop, const targets *Y);

/* One signal and one noise variance for all columns. */
noise_builder shared_noise;
