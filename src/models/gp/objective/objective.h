/* The one evaluation of a GP model, for fits and for eval alike. It makes all the collectives:
 *
 *     rows -> sums;  allreduce;  the bound;  (allreduce, where patterns are dealt out;)
 *     slopes -> rows and shared parameters;  allreduce
 *
 * All but the last are repeated where a view has several runs of patterns. */
#pragma once

#include "models/gp/objective/assembly.h"
#include "models/gp/terms/collapsed/collection.h"

/* As model_kind.evaluate; `self` is the assembly. */
evaluation objective_evaluate(void *self, const double *x, double *gradient, double *reach);

/* The value alone, and each view's posterior on every rank. NaN on all ranks if it fails on any. */
double objective_with_posteriors(assembly *gp, const double *x, collection *found);
