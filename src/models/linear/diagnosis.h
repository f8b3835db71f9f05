/* The figures of a finished fit, and the judgements on them. Every sentence of the summary is drawn
 * from these, so that none can contradict another. */
#pragma once

#include "models/linear/validation.h"

/* The main reason why the network leaves some of the outputs unexplained. */
typedef enum { CAUSE_SWAPPED, CAUSE_FORM, CAUSE_MISSING, CAUSE_DATA } poor_fit_cause;

typedef struct {
    size_t factors, hidden;
    bool settled;        /* the search for the sizes has ended, or there is none */
    bool has_own_gain;   /* sigma^2 is above its floor */
    bool noise_at_floor; /* or near it */
    double hidden_share; /* of the residual variance */
    double explained;    /* R^2 */
    bool is_exact;       /* a free regression leaves nothing */
    validation heldout;
    poor_fit_cause cause;
    copies copied;
    duplicates repeated;
    verdict verdict;
} diagnosis;

static inline bool diagnosis_suits(const diagnosis *found) {
    return found->cause != CAUSE_SWAPPED && found->cause != CAUSE_FORM;
}

/* For fit->net, which is the network at `best` and has just been evaluated. Also gives each unit's
 * R^2 [m]. `out` borrows from `memory`. Collective. */
status diagnosis_make(fitter *fit, position best, pool *memory, diagnosis *out, double *explained,
                      failure *error);
