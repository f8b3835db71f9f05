/* What the GP-LVM and the sparse GP share beyond the bound: the two variances, the jitter and
 * the choice of inducing points. */
#pragma once

#include "models/gp/bound.h"
#include "models/gp/centring.h"
#include "models/model.h"

/* The shared vector is [inducing (M Q) | ... | log signal, log(noise - floor)], the variances being
 * relative to the data's, so that a fit does not depend on the units. */
enum { VARIANCE_COORDINATES = 2 };

#define LEAST_ARD 1e-300 /* files hold positive weights, however far one was switched off */

typedef struct {
    const problem *job;
    centring columns;
    bound F;
    size_t shared;
    struct {
        double jitter;
        double unfolding; /* 1 in the GP-LVM's first phase */
    } state;
} gp_family;

/* `extra` shared coordinates lie between the inducing points and the variances. Collective. */
status family_open(const problem *job, size_t dims, bool uncertain, size_t extra, pool *memory,
                   gp_family *gp, model *out, failure *error);

/* For models whose `self` begins with a gp_family. */
void family_close(void *self);

double family_cost(double rows, double points, double dims, double columns);

void family_set_variances(const gp_family *gp, double signal, double noise, double *x);
gp_point family_point(const gp_family *gp, const double *x); /* the variances and the jitter */
bool family_noise_at_floor(const gp_family *gp, double noise);
void family_variance_slopes(const gp_family *gp, const double *x, double *gradient, double *reach);

/* Raises the jitter until K factors at the start. Collective. */
status family_settle_jitter(gp_family *gp, gp_point at, failure *error);

/* `count` distinct rows, one from each equal run of rows, as [count, width] on every rank.
 * Collective. */
void family_sample_rows(const problem *job, const double *values, size_t stride, size_t width,
                        size_t count, double *sample);
