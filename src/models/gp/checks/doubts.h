/* A fit checks itself for what would make its size wrong (docs/noise.md). */
#pragma once

#include "models/gp/assembly.h"

typedef struct {
    bool any;
    bool needs_column_noise, needs_robust, needs_points;
    bool needs_sweep; /* no option mends it, and more dimensions would not either */
} doubts;

static inline bool doubts_have_remedy(doubts found) {
    return found.needs_column_noise || found.needs_robust || found.needs_points;
}

/* Adds a warning for each doubt about one view, and adds to `found`. `active` [Q] has the
 * dimensions that it alone uses, and `size` says what they count. Collective. */
status doubts_raise(const assembly *gp, const snapshot *now, const int64_t *active,
                    const char *size, bundle *out, doubts *found, failure *error);

/* Adds the command that settles them, if there is one. Local. */
void doubts_advise(const assembly *gp, doubts found, bundle *out);
