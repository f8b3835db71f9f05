/* Fitted beside observed values, for the rows that a report shows. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Puts shown/columns, shown/observed and shown/fitted, in the data's units. Of many columns it
 * takes a few, evenly by rank from the best explained to the worst. Collective. */
status fitted_put(const problem *job, const snapshot *now, bundle *out, failure *error);
