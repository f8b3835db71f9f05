/* The parts of the Bayesian GP-LVM. Private to it.
 *
 * The optimiser sees z = sqrt(alpha) Z and, for each row, [m = sqrt(alpha) mu | log t = log(alpha
 * S)]. The kernel then has unit lengthscales, and alpha is the prior's variance (docs/gplvm.md, eq.
 * 9). */
#pragma once

#include "models/gp/family.h"

typedef struct {
    gp_family gp;
    double *t;            /* [rows, Q] */
    double *ard, *centre; /* [Q]: the best prior for the x last seen */
} gplvm;

status gplvm_start(void *self, double *x, failure *error);
status gplvm_predict(const problem *job, const bundle *stored, bundle *out, failure *error);
status gplvm_decode(const problem *job, const bundle *stored, bundle *out, failure *error);
