/* A published GP model in words. Each puts `active` and the lines under summary/. Local. */
#pragma once

#include "models/gp/assembly.h"

void summarise_gplvm(const assembly *gp, bundle *out);
void summarise_sparse_gp(const assembly *gp, bundle *out);
