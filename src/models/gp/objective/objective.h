/* The one evaluation of a GP model, for fits and for eval alike. It makes all the collectives:
 *
 *     rows -> sums;  allreduce;  solve;  (allreduce, where patterns are dealt out;)
 *     gradients -> rows and shared parameters;  allreduce
 *
 * All but the last are repeated where a term takes several passes. */
#pragma once

#include "models/gp/objective/assembly.h"

/* As model_kind.evaluate; `self` is the assembly. */
evaluation objective_evaluate(void *self, const double *x, double *gradient,
                              double *preconditioner);

/* The value alone, after each term's begin_posterior. NaN on all ranks if it fails on any. */
double objective_with_posteriors(assembly *gp, const double *x);
