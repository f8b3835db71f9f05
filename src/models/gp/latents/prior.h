/* The prior of a run of free latent dimensions, in the coordinates of the fit. Local, unless it
 * says otherwise. */
#pragma once

#include "models/gp/latents/latents.h"

typedef struct prior prior;

/* Arrays are [Q], and each prior touches only its own dimensions. */
typedef struct {
    /* Adds this rank's sums to its slice of ZONE_SUMS. */
    void (*add_sums)(prior *self, row_moments rows);

    /* Once those are summed, and with the sums of the rows' log variances: sets the space's centre,
     * unit_var and spread_var, and gives the KL term. */
    double (*divergence)(prior *self, const double *sum_log_var, latents *space);

    /* After that: one row's prior. */
    void (*of_row)(const prior *self, const latents *space, size_t row, double *centre,
                   double *var);

    void (*store)(const prior *self, bundle *out); /* may be null */
    void (*adopt)(prior *self);
} prior_kind;

struct prior {
    const prior_kind *kind;
    size_t first, end; /* its dimensions */
    double **sums;     /* its slice of ZONE_SUMS */
    size_t sum_count;
};

/* Takes dimensions from `first` on, perhaps none. Checks the pool. Collective. */
typedef status prior_builder(const workshop *shop, size_t first, prior **built, failure *error);

/* One dimension for each column of --prior-mean; and N(0, I) for all that are left. */
prior_builder guided_prior, standard_prior;
