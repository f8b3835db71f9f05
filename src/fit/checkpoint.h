/* A run's whole state, to and from its folder (docs/files.md). Collective. Private to fit/. */
#pragma once

#include "fit/run.h"

/* Without `whole`, the L-BFGS history is left out. */
status checkpoint_write(run *state, bool whole, failure *error);

/* Local: about how much a whole checkpoint would hold now. */
double checkpoint_bytes(const run *state);

/* From the newest checkpoint that is sound, with a warning if that is the previous one. `*found`
 * is false when the folder has neither. */
status checkpoint_restore(run *state, bool *found, failure *error);
