/* What the summary says of a view of counts. Local. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Adds findings on its likelihood, deviance, dispersion and depths. */
void counts_describe(const snapshot *now, bundle *own);
