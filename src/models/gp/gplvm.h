/* The parts of the Bayesian GP-LVM. Private to it.
 *
 * The optimiser sees [z | log r | the variances], and for each row [m | log t], where
 *
 *     r z = sqrt(alpha) Z      r m = sqrt(alpha) mu      r^2 t = alpha S
 *
 * The kernel then has unit lengthscales, and alpha is the prior's variance (docs/gplvm.md, eq. 9).
 * The stretch r is redundant: it lets one coordinate do what would take a curved path in all. */
#pragma once

#include "models/gp/family.h"

typedef struct {
    gp_family gp;
    double *t;                  /* [rows, Q] */
    double *inducing, *stretch; /* [M, Q], [Q]: r z, and r */
    double *ard, *centre;       /* [Q]: the best prior of m for the x last seen */
} gplvm;

status gplvm_start(void *self, double *x, failure *error);
status gplvm_predict(const problem *job, const bundle *stored, bundle *out, failure *error);
status gplvm_decode(const problem *job, const bundle *stored, bundle *out, failure *error);
