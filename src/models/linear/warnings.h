/* The warnings of a fit's summary, and its advice. */
#pragma once

#include "models/linear/diagnosis.h"

/* Why the fitted sizes may say little about the network, as a clause; or null. */
const char *warnings_caveat(const fitter *fit, const diagnosis *found);

/* Whether ARD kept all the factors that it was allowed, and more could be told apart; and the same
 * for hidden units. A sweep that tried other sizes knows better. */
bool warnings_lacks_factors(const fitter *fit, const diagnosis *found);
bool warnings_lacks_hidden(const fitter *fit, const diagnosis *found);

/* Adds to summary/warnings and summary/advice. Local. */
void warnings_put(const fitter *fit, const diagnosis *found, bundle *out);
