/* What the checks of one view share. Private to checks/. */
#pragma once

#include "models/gp/objective/assembly.h"
#include "models/gp/summary/diagnostics/survey.h"

typedef struct {
    const assembly *gp;
    const view *table;
    const snapshot *now;
    residual_survey seen;
    bundle *out;
} inspection;

/* A warning: one cause and one action. The cause is empty where a check finds nothing. */
typedef struct {
    char cause[3 * sizeof(phrase)];
    const char *action;
} diagnosis;

static inline size_t columns_of(const inspection *it) {
    return it->table->Y.data->columns;
}

/* Local. `upper` is [D] of scratch. */
diagnosis inspect_widths(const inspection *it, double *upper);
diagnosis inspect_tails(const inspection *it);
diagnosis inspect_growth(const inspection *it);

/* Of a GP-LVM that lacks a part: a dimension may have taken the noise up, and left no residual.
 * The first is local, and the second collective. */
diagnosis inspect_leverage(const inspection *it);
diagnosis inspect_rare_dimensions(const inspection *it);

/* For rows in time. Puts time/persistence. Collective. */
status inspect_persistence(const inspection *it, diagnosis *found, failure *error);
