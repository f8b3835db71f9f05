/* The activity X and the drive Y of a random network: A_ij ~ N(0, 1 / K), sigma^2 = sl = 1, and
 * means ~ N(0, 1/4). */
#pragma once

#include "models/model.h"

status linear_simulate(const problem *job, bundle *out, failure *error);
