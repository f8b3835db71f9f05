/* A fit checks itself for what would make its size wrong, and that it could not mend
 * (docs/size.md). */
#pragma once

#include "models/gp/objective/assembly.h"

/* Adds a warning about one view, unless `*is_doubted` says that there is one already, and then sets
 * that. `size` says what is counted. Collective. */
status doubts_raise(const assembly *gp, const snapshot *now, const char *size, bundle *out,
                    bool *is_doubted, failure *error);
