/* A published GP model in words. Each puts `active` and the lines under summary/. Local. */
#pragma once

#include "models/gp/family.h"

void summarise_gplvm(const gp_family *gp, bundle *out);
void summarise_sparse_gp(const gp_family *gp, const centring *inputs, bundle *out);
