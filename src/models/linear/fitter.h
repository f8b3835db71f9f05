/* A fit of the linear model. Both tables are scaled to variance 1. Then sl = 1 and mu1 = mean x are
 * already the best values, and mu0 follows from the rest in closed form. */
#pragma once

#include "models/linear/likelihood.h"
#include "models/linear/position.h"
#include "models/linear/verdict/verdict.h"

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
    double runs;          /* finished in this phase */
    double earlier_score; /* after the last run or, in an elimination, at the kept position */
} progress;

/* The hidden units that the verdict allows the search. */
typedef struct {
    double least, most;
} hidden_limits;

/* What a checkpoint holds beside x. The parts lie end to end, in this order. */
typedef struct {
    progress *search;
    double *parametrisation_numbers; /* of the optimiser's x */
    position
        kept; /* to go back to if a change of size does not pay: its parametrisation, then its x */
    hidden_limits *hidden; /* a checkpoint holds these only for a fit with input noise */
} fit_state;

typedef struct {
    const problem *job;
    recordings data;
    repeat_noise repeated;
    repeat_noise measured; /* the same, with the inputs' noise as shares of net.observed_var */
    size_plan plan;
    fit_state state;
    network net;       /* the one last evaluated */
    likelihood likely; /* of that network */
    scratch room;
    double work_bytes; /* what it takes, but for the rows */
    bool has_verdict;
    verdict verdict;
} fitter;

/* Checks the pool. Collective. */
status fitter_create(fitter *self, const problem *job, size_plan plan, network_parts has,
                     scaling wanted, pool *memory, failure *error);

/* The entries by which a tolerance is scaled. Local. */
double fitter_entries(const fitter *self);

/* Sets self->verdict, unless it is set. Collective. */
status fitter_find_verdict(fitter *self, failure *error);

/* Takes a fitter from the pool and describes it in `out`, but for the bytes. Collective. */
status fitter_open(const problem *job, bool is_rival, pool *memory, model *out, failure *error);

/* Whether it is a fit of --noise-model column. */
static inline bool fitter_frees_noises(const fitter *self) {
    return self->net.has.unit_noises && !self->plan.is_rival;
}

/* The optimiser's x with its parametrisation. */
static inline position fitter_position(const fitter *self, const double *x) {
    return (position){self->plan.most, (double *)x, self->state.parametrisation_numbers};
}

/* Sets self->net and self->likely for a position. Collective; false as in likelihood_evaluate. */
bool fitter_evaluate(fitter *self, position at);

/* The R^2 of self->net's mean on the fitted rows and, unless null, each unit's [m]. Collective. */
double fitter_explain(fitter *self, double *of_units);
