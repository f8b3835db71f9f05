/* Whether the columns' ranks are correlated beyond chance. A gain in the bound can also come from
 * noise that is not Gaussian, but ranks are alike whatever a column's distribution. */
#pragma once

#include "models/gp/terms/snapshot.h"

/* Of a Gaussian view. The same on every rank. Collective. */
status correlation_find(const snapshot *now, bool *is_beyond_chance, failure *error);

/* What that takes on one rank. Local. */
double correlation_bytes(const table *data);
