/* The linear network with hidden units (docs/linear.md). */
#pragma once

#include "models/model.h"

extern const model_kind LINEAR;

/* Its rival in a sweep: no hidden units, but an offset and a noise variance for each unit. */
extern const model_kind LINEAR_OFFSET;
