/* Errors in variables (Frisch 1934): outputs that are any linear map of the true inputs, where
 * every column of both tables has noise of its own. The columns' covariance is then a diagonal plus
 * a part with the rank of the inputs: factor analysis, in which a hidden input is one more factor.
 * It is fitted by Fisher scoring on the noises, with the loadings at their best (Joreskog 1967).
 * All is local. */
#pragma once

#include "models/linear/stimuli.h"

typedef struct {
    /* Set by the caller. */
    const problem *job;     /* a fit ends early once this is to stop */
    size_t inputs, outputs; /* p and q. The inputs come first */
    double *products;       /* the columns' correlations [p + q, p + q] */
    size_t *unit;           /* of each column [p + q] */
    double freedom;         /* the rows that a regression leaves */
    double share_of_noise;  /* a noise times this is its share of the column's variance */
    repeat_noise bounds;    /* on the inputs' noise */
    double *noise;          /* [p + q]: the start, and then the result */

    /* Set by frisch_fit. */
    double *precision; /* [p + q]: the information that a residual holds on each column */

    double *squares[3], *lists; /* work space */
} frisch;

/* For up to so many columns. The caller checks the pool. */
frisch frisch_create(size_t columns, pool *memory);

/* With so many hidden inputs, fewer than q. Returns the deviance, less a constant, or infinity if
 * it cannot be evaluated. It ends early once that is below `goal`. */
double frisch_fit(frisch *self, size_t hidden, double goal);

/* Sets the noises to Joreskog's start: most of what the other columns cannot predict of each. False
 * if there is none. */
bool frisch_start(frisch *self);
