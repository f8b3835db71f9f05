/* A part that changes the objective, between steps, by looking at the fit so far: the floors of
 * the columns' noise, or which entries are outliers. Everything here is collective. */
#pragma once

#include "models/gp/terms/snapshot.h"

typedef struct reviser reviser;

typedef struct {
    /* Before the model's own start, or before new rows take over from the `earlier` draft's, which
     * is else null.  */
    status (*start)(reviser *self, const reviser *earlier, failure *error);

    /* Sets `*matters` if the change is worth another L-BFGS run, and else leaves it. */
    status (*revise)(reviser *self, const snapshot *now, double *x, bool *matters, failure *error);

    /* Or null. After either of those, or after its state has come from a checkpoint, and before the
     * term's own. */
    void (*take_up)(reviser *self);

    /* Its arrays in model.h5 that are not parameters, and its lines of the summary. */
    status (*publish)(reviser *self, const snapshot *now, bundle *out, failure *error);

    /* Or null. Whether what it last set has no effect on the fit as it stands. It then waits until
     * the fit is at rest. Local. */
    bool (*is_slack)(const reviser *self, const snapshot *now);
} reviser_kind;

struct reviser {
    const reviser_kind *kind;
    double passing_bytes, result_bytes; /* as in `model` */
    size_t view;                        /* the index of its own among the views */
};

/* For a fit. Null where the settings do not call for it, or if the pool has failed. Local. */
typedef reviser *reviser_builder(const build_context *build, view *table, const latents *space);

/* --robust, and the floor on --noise-model column. */
reviser_builder robust_reviser, noise_floor_reviser;
