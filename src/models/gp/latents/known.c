/* The latent space of a fit is that of the standardized inputs, so it does not depend on their
 * units. */
#include "base/numbers.h"
#include "models/gp/data/centring.h"
#include "models/gp/latents/latents.h"

/* Keeps the preconditioner of an inducing point finite as its input is switched off. */
#define LEAST_SCALED_ARD 0.01

/* A point may move by about a lengthscale, and less the more columns lean on it. */
static double inducing_preconditioner(const latents *self, size_t q, double columns,
                                      double inv_lengthscale) {
    (void)self;
    (void)q;
    return 1 / (columns * (LEAST_SCALED_ARD + square(inv_lengthscale)));
}

static const latents_kind KNOWN = {.inducing_preconditioner = inducing_preconditioner};

status known_latents(const build_context *build, latents **built, failure *error) {
    const problem *job = build->job;
    const table *inputs = problem_inputs(job);
    latents *self = pool_take(build->memory, 1, sizeof *self);
    const latents made = latents_create(&KNOWN, build->dims, build->memory);
    TRY(comm_check_pool(job->ranks, build->memory, error));
    *self = made;
    self->rows = (row_moments){.mean = inputs->values, .mean_stride = inputs->columns};
    *built = self;
    if (build->stored)
        return STATUS_OK;
    const latents *whole = build->whole_space;
    if (whole) {
        *self = *whole;
        self->rows = (row_moments){.mean = inputs->values, .mean_stride = inputs->columns};
        return STATUS_OK;
    }
    centring columns;
    TRY(centring_find(job->ranks, inputs, NULL, true, job->log, build->memory, &columns, error));
    for (size_t q = 0; q < build->dims; q++) {
        self->origin[q] = columns.offset[q];
        self->unit[q] = columns.spread[q];
        self->centre[q] = -columns.offset[q] / columns.scale[q];
        self->unit_var[q] = 1 / square(columns.scale[q]);
    }
    return STATUS_OK;
}
