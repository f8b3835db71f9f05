/* What people read of a published GP model. Each puts `active`, the lines under summary/, and the
 * arrays that are there to be drawn or exported. Collective. */
#pragma once

#include "models/gp/results/publish.h"

summariser summarise_gplvm, summarise_sparse_gp;

/* Adds what either takes to the model's estimates. Local. */
void summary_add_bytes(const assembly *gp, model *out);
