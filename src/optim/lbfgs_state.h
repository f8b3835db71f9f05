/* What the L-BFGS of lbfgs.h works on, and what it keeps between steps. */
#pragma once

#include <stdint.h>

#include "comm/comm.h"
#include "kernels/kernels.h"

typedef struct {
    double value;    /* what is maximised; not finite where the function cannot be evaluated */
    double reported; /* what users are shown: the value less any prior term, and for all rows */
} evaluation;

/* Collective, and a pure function of x. Every rank returns the same evaluation, and the same shared
 * part of `gradient` and of `preconditioner`: a positive guess at 1 / |curvature| in each
 * coordinate, or 0 for one that must not move (its gradient is then 0 too). */
typedef evaluation (*objective)(void *context, const double *x, double *gradient,
                                double *preconditioner);

typedef struct {
    size_t shared, local;
    size_t calibrated; /* in the first so many shared coordinates `preconditioner` is right only up
                          to a common factor, which is learnt from the stored pairs */
} lbfgs_shape;

/* With x, all that a checkpoint needs for the same bits. Pair `age` (0: the oldest) lies in slot
 * (oldest + age) % capacity. */
typedef struct {
    size_t capacity;
    int64_t count, oldest;
    float *steps, *changes; /* [capacity, shared + local]: s, and y = the fall in the gradient */
    double *products;       /* [capacity, capacity]: s_i . y_j by slot, for i no newer than j */
    double calibration;     /* the learnt factor */
} lbfgs_history;

typedef struct {
    const comm *ranks;
    const kernel_set *kernels;
    lbfgs_shape shape;
    objective function;
    /* Or null. Asked after a value that is not finite: whether that was only for lack of time.
     * Collective. */
    bool (*was_abandoned)(void *context);
    void *context;
    double *x, *gradient, *preconditioner;
    evaluation at_x;
    lbfgs_history history;
    int64_t evaluations;
    double promised; /* the gain that the last direction promised, to first order */
    double *direction, *trial, *trial_gradient, *trial_preconditioner, *coefficients;
} lbfgs;
