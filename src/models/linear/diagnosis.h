/* The figures of a finished fit, and the judgements on them. Every sentence of the summary is drawn
 * from these, so that none can contradict another. */
#pragma once

#include "models/linear/copies.h"
#include "models/linear/fitter.h"
#include "models/linear/verdict/verdict.h"

/* The network beside a free regression of the outputs on the inputs, with an intercept. */
typedef struct {
    bool made;        /* it needs more than 2m + 1 rows; without them the rest is 0 */
    double explained; /* the regression's R^2 */
    double ratio;     /* the network's residual variance over the regression's */
    bool misfit;      /* that ratio is too large, beyond chance */
    bool exact;       /* the regression leaves nothing */
} comparison;

typedef struct {
    size_t factors, hidden;
    size_t
        varying;  /* hidden units whose input varies measurably; the rest are a baseline, or idle */
    bool settled; /* the search for the sizes has ended, or there is none */
    double noise; /* averaged over units, on the fit's scale */
    bool noise_at_floor; /* or near it */
    double hidden_share; /* of the residual variance */
    double explained;    /* R^2 */
    comparison regression;
    bool noise_is_uneven; /* the units share one noise, yet some leave far more than others */
    copies copied;
    twins repeated;
    verdict judged;
} diagnosis;

/* For fit->net, which has just been evaluated. Also gives each unit's R^2 [m]. `out` borrows from
 * `memory`. Collective. */
status diagnosis_make(fitter *fit, pool *memory, diagnosis *out, double *explained, failure *error);
