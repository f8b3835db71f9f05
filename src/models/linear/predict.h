/* predict: the outputs given the inputs and, given both, their density and the hidden inputs. */
#pragma once

#include "models/linear/network.h"
#include "models/model.h"

status linear_predict(const problem *job, const bundle *stored, bundle *out, failure *error);

/* What that takes on one rank, less its results for each row. Local. */
double linear_predict_bytes(network shape);
