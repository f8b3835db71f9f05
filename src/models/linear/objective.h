/* What a fit maximises: the likelihood and the priors, with their gradient in the optimiser's x. */
#pragma once

#include "optim/lbfgs.h"

/* As model_kind.evaluate. The context is a fitter. */
evaluation linear_evaluate(void *context, const double *x, double *gradient,
                           double *preconditioner);
