/* eval: the likelihood and its derivatives at stored parameters. */
#pragma once

#include "models/model.h"

status linear_differentiate(const problem *job, const bundle *stored, bundle *out, failure *error);
