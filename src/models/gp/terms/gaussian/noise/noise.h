/* A view's noise variance and signal variance, shared by its columns or one for each. Everything
 * here is local. */
#pragma once

#include "models/gp/data/centring.h"
#include "models/gp/data/ranges.h"
#include "models/gp/data/targets.h"
#include "models/gp/parts/part.h"
#include "models/gp/terms/gaussian/noise/levels.h"

typedef struct noise noise;

typedef struct {
    /* Sets its blocks of x so that, in units of `start_scale`, every column has these. */
    void (*start_at)(noise *self, double signal_var, double noise_var, double *x);

    /* The arrays are its own, and hold until the next call. */
    variances (*load)(noise *self, const double *x);
    void (*write_gradient)(const noise *self, const double *x, const bound_totals *totals,
                           step_scales step_scale, double *gradient, double *preconditioner);
    void (*store)(noise *self, const double *x, bundle *out);
    void (*adopt)(noise *self);

    /* Sets `floor` [D, by column] to at least those, and moves x so that each noise changes only
     * where it must. True if that is worth more steps, given the standard `error` of their
     * logarithms. Null where the columns share a level. */
    bool (*set_floors)(noise *self, const double *floor, const double *error, double *x);
} noise_kind;

struct noise {
    const noise_kind *kind;
    size_t levels;             /* 1 or D */
    const double *start_scale; /* [D]: what a start divides the centred columns by */
    double *floor;             /* [D], or null without set_floors: the least noise variances */
};

/* Of the data's variance. A fit that passes through the data stays finite. */
#define NOISE_FLOOR 1e-8

#define AT_FLOOR 1.1 /* a noise below so many times its floor rests on it */

/* Null if the pool has failed. */
typedef noise *noise_builder(const build_context *build, const targets *Y, const centring *columns,
                             const usual_ranges *usual);

/* One signal and one noise variance for all columns; and one of each for every column. */
noise_builder shared_noise, column_noise;

/* Whichever the stored parameters have, or else --noise-model names. */
noise_builder chosen_noise;
