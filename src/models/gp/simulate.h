/* Data drawn from (nearly) a Gaussian process, as model_kind.simulate. */
#pragma once

#include "models/model.h"

status simulate_gplvm(const problem *job, bundle *out, failure *error);
status simulate_sparse_gp(const problem *job, bundle *out, failure *error);
