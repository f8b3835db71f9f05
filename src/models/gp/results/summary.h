/* A published GP model in words. Each puts `active` and the lines under summary/. Collective. */
#pragma once

#include "models/gp/results/publish.h"

summariser summarise_gplvm, summarise_sparse_gp;
