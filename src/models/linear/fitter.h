/* A fit of the linear model. Both tables are scaled to variance 1. Then sl = 1 and mu1 = mean x are
 * already the best values, and mu0 follows from the rest in closed form. */
#pragma once

#include "models/linear/likelihood.h"
#include "models/linear/position.h"

typedef struct {
    size_t asked_factors, asked_hidden;
    capacity most; /* as much of that as the data can tell apart */
    bool is_rival; /* a fit of LINEAR_OFFSET */
    bool ard;
    bool few_rows; /* for so many units or factors: a spare factor can then fit almost anything */
} size_plan;

/* Where the search for the sizes stands (search.c). */
typedef struct {
    double phase;
    double climbs;        /* finished in this phase */
    double earlier_score; /* after the last climb or, in an attempt, at the kept position */
} progress;

/* What a checkpoint holds beside x. The parts lie end to end, in this order. */
typedef struct {
    progress *search;
    double *chart_numbers; /* of the optimiser's x */
    position kept; /* to go back to if a change of size does not pay: its chart, then its x */
} fit_state;

typedef struct {
    const problem *job;
    recordings data;
    size_plan plan;
    fit_state state;
    network net;       /* the one last evaluated */
    likelihood likely; /* of that network */
    scratch room;
} fitter;

/* Takes the fitter from the pool and describes it in `out`, but for the bytes. Collective. */
status fitter_open(const problem *job, bool is_rival, pool *memory, model *out, failure *error);

/* Whether it is a fit of --noise-model column. */
static inline bool fitter_frees_noises(const fitter *self) {
    return self->net.has.unit_noises && !self->plan.is_rival;
}

/* The optimiser's x with its chart. */
static inline position fitter_position(const fitter *self, const double *x) {
    return (position){self->plan.most, (double *)x, self->state.chart_numbers};
}

/* Sets self->net and self->likely for a position. Collective; false as in likelihood_evaluate. */
bool fitter_evaluate(fitter *self, position at);
