/* The warnings of a fit's summary, and its advice. */
#pragma once

#include "models/linear/diagnosis.h"

/* Why the fitted sizes may say little about the network, as a clause; or null. */
const char *warnings_doubt(const fitter *fit, const diagnosis *found);

/* What hidden units can stand in for, since the fit lacks the part for it; or null. */
const char *warnings_mimicked(const fitter *fit);

/* Adds to summary/warnings and summary/advice. Local. */
void warnings_put(const fitter *fit, const diagnosis *found, bundle *out);
