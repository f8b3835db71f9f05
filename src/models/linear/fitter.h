/* A fit of the linear model. It runs in units in which both tables have variance 1. There sl = 1
 * and mu1 = mean x are already the best values, and mu0 follows from the rest in closed form. */
#pragma once

#include "models/linear/likelihood.h"
#include "models/linear/relevance.h"

#define VARIANCE_FLOOR 1e-10 /* under sigma^2 and sy */

/* The optimiser's coordinates, or their gradient or reach:    U = W V    M = T T'
 * Moving the factors' span is far stiffer than moving within it, and only these coordinates keep
 * the two apart. The live entries of each block come first; the others stay 0. */
typedef struct {
    matrix span;          /* V [K, m] */
    matrix root;          /* T [K, K], lower triangular */
    matrix coupling;      /* B [K, H] */
    double *log_diagonal; /* of sigma^2 less its floor */
    double *log_noise;    /* likewise */
} coordinates;

typedef struct {
    double factors, hidden; /* those alive */
    double with_prior;
} chart_sizes;

/* What gives the coordinates their meaning. It holds still during a climb. */
typedef struct {
    double *numbers; /* all of the below, end to end */
    chart_sizes *sizes;
    double *turn; /* W [K, K], orthogonal */
    relevance prior;
} chart;

/* A view of `numbers`, for at most so many factors. */
chart chart_at(double *numbers, size_t factors);

typedef struct {
    double *x;
    chart frame;
} position;

/* Where the search for the sizes stands (search.c). */
typedef struct {
    double phase;
    double laps; /* climbs in this phase */
    double mark; /* the score after the last climb or, in a trial, that of the kept position */
} progress;

typedef struct {
    const problem *job;
    recordings data;
    bool ard;
    bool few_rows; /* for so many units or factors: a spare factor can then fit almost anything */
    size_t asked_factors, asked_hidden;
    size_t most_factors, most_hidden; /* as many of those as the data can tell apart */
    size_t length, chart_length;

    /* The checkpointed state. */
    progress *search;
    chart frame;
    position kept; /* the best so far, while a smaller size is tried */

    /* Scratch. */
    network net;
    likelihood likely;
    relevance_scratch spare;
    double *wide, *squares[4], *values; /* [K, m], [K + 1, K] each, and [m + K] */
} fitter;

/* coordinates.c */

coordinates coordinates_at(const fitter *self, chart frame, const double *x);

/* Sets self->net, with its best means. Returns their log prior. Local. */
double coordinates_unpack(fitter *self, position at);

evaluation coordinates_evaluate(void *context, const double *x, double *gradient, double *reach);

/* sum_n log p(y_n, x_n) in the data's own units, given the outputs' part in the fit's. */
double coordinates_full_likelihood(const fitter *self, double of_outputs);

/* reshape.c */

typedef enum { MOVE_NONE, MOVE_DROP_HIDDEN, MOVE_DROP_FACTOR } move;

/* The root makes the move on self->net, draws a new chart for it, with updated precisions if that
 * has a prior, and broadcasts it with x. Collective. After false, both are unusable. */
bool reshape(fitter *self, move change, double *x);

/* start.c, search.c, publish.c: as in model_kind */

status linear_start(void *context, double *x, failure *error);
review linear_review(void *context, double *x, const climb *so_far);
status linear_publish(void *context, const double *x, bundle *out, failure *error);

typedef struct {
    double likelihood, score; /* the score is the likelihood less a charge for the size */
} rating;

/* Drops the factors that do not pay their way even before a refit. Collective. */
rating search_prune_factors(fitter *self, double *x);

void position_copy(const fitter *self, position from, position to);

/* The position to report: a trial's is not one, until it has won. */
position search_best(const fitter *self, const double *x);

/* What the data can determine of a network of this size. */
double search_parameters(const network *net);

/* summary.c: puts `explained`, `hidden_share` and summary/ for self->net. Collective. */
void summary_put(fitter *self, bundle *out);
