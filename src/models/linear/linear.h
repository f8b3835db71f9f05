/* The linear network with hidden units (docs/linear.md). */
#pragma once

#include "models/linear/network.h"
#include "models/model.h"

extern const model_kind LINEAR;

/* Its rival in a sweep: no hidden units, but an offset and a noise variance for each unit. */
extern const model_kind LINEAR_OFFSET;

extern const model_description LINEAR_DESCRIPTION, LINEAR_OFFSET_DESCRIPTION;

/* The parts of a fit, as in model_kind. The context is a fitter (fitter.h). */
status linear_start(void *context, double *x, failure *error);
evaluation linear_evaluate(void *context, const double *x, double *gradient, double *reach);
extern const model_stage LINEAR_STAGES[];
size_t linear_stage_of(const void *context);
status linear_publish(void *context, double *x, bundle *out, failure *error);

/* What the first and the last of those take beyond the model's pool, on this rank. Local. */
double linear_start_bytes(const void *context);
double linear_publish_bytes(const void *context);

/* The parts that need no fit in progress, as in model_kind. */
status linear_differentiate(const problem *job, const bundle *stored, bundle *out, failure *error);
status linear_predict(const problem *job, const bundle *stored, bundle *out, failure *error);
status linear_simulate(const problem *job, bundle *out, failure *error);

/* What predict takes on one rank, less its results for each row. Local. */
double linear_predict_bytes(network shape);
