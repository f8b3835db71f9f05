/* One table as the model explains it: a covariance, a noise, the passes over its rows and its
 * bound. The functions after view_build are local, but collective on a grid. */
#pragma once

#include "models/gp/covariance/covariates.h"
#include "models/gp/data/centring.h"
#include "models/gp/objective/recipe.h"
#include "models/gp/terms/collapsed/bound/bound.h"
#include "models/gp/terms/collapsed/runs.h"
#include "models/views.h"

typedef struct {
    const char *name;   /* empty for the first */
    const problem *job; /* whose data it is */
    view_job room;
    double *jitter;     /* a slice of the state */
    usual_ranges usual; /* of a fit with a part that needs them; else empty */
    centring columns;   /* of a stored model, only the offsets and scales */
    targets Y;
    bool fills_gaps;
    covariate_units covariates; /* of a fit */
    covariance *features;
    noise *noise;
    statistics *passes;
    bound algebra;
    variances levels; /* at the x last loaded */
    /* Slices of the exchange. */
    row_sums sums;
    double *of_K, *totals; /* as the bound finds them */
    double *roots_totals;  /* so that all ranks go by the same ones */
    double row_seconds, algebra_seconds;
} view;

/* Centres the table of the workshop's job, and finds its patterns. Collective. */
status view_open(const workshop *shop, view *self, failure *error);

/* The same for a draft, in the units of the whole fit's view. With `fills_gaps` its targets need
 * room for fills, and are measured once they have it. Collective. */
status view_open_draft(const workshop *shop, const view *whole, bool fills_gaps, view *self,
                       failure *error);

/* The caller checks the pool. `self` must not move afterwards. */
void view_build(const workshop *shop, const recipe *parts, const latents *space, const grid *ranks,
                dealing deal, view *self);

/* The targets in the units in which the noise starts alike in all columns. Only their cells, and
 * the variance of those as mended, are of use. Local. */
targets view_for_start(const view *self);

/* After its fills have changed, and before its first evaluation. Collective. */
void view_take_up(view *self);

/* Takes up x, and whitens. False if K will not factor. */
bool view_load(view *self, const double *x);

/* The steps of an evaluation, for each run of patterns, with a sum over ranks between each. False
 * as the bound's and the passes' own functions are. */
bool view_add_sums(view *self, const latents *space, pattern_run run);
bool view_find_slopes(view *self);
bool view_carry_back(view *self, const latents *space, row_slopes of_rows, bool is_root);
void view_pull_back(const view *self, const double *x, pace speed, double *gradient, double *reach);

static inline size_t view_run_count(const view *self) {
    return runs_count(&self->Y, self->features->points);
}

static inline bound_totals *view_totals(const view *self) {
    return (bound_totals *)self->totals;
}
