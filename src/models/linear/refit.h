/* A further fit that this rank makes alone and in memory, to some rows of a sample: those outside a
 * fold, or all of them with the tables exchanged. It is never checkpointed. All is local. */
#pragma once

#include "models/linear/fitter.h"

typedef struct {
    dataset tables;
    problem job;
    fitter fit;
    lbfgs solver;
    const problem *outer;
} refit;

/* With the options of `like`, for rows that are already on the fit's scale. `alone` holds this rank
 * only. `self` must stay where it is. Checks the pool. */
status refit_open(refit *self, const fitter *like, const comm *alone, matrix X, matrix Y,
                  pool *memory, failure *error);

/* The first converges from a position, at its sizes. The second starts afresh, and searches for
 * them. Both leave the result in self->fit.net and self->solver.x. False if the arithmetic broke
 * down, or the job is to stop. */
bool refit_from(refit *self, position start);
bool refit_afresh(refit *self);

/* What refit_open takes for so many rows. */
double refit_bytes(const fitter *like, size_t rows);
