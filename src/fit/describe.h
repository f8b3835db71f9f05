/* The part of model.h5 that is the same for every model. Private to fit/. */
#pragma once

#include "fit/state.h"

/* Adds to a published model the trace, the names, the record and the words on why it stopped. */
void run_describe(const run *state, stop_reason reason, bundle *out);
