/* A fit as model.h5 holds it: A itself, at the sizes asked for and on the data's own scale. */
#pragma once

#include "models/model.h"

/* As model_kind.publish. The context is a fitter. */
status linear_publish(void *context, double *x, bundle *out, failure *error);

/* What that takes beyond the model's pool, on this rank. Local. */
double linear_publish_bytes(const void *context);
