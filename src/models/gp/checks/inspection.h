/* What the checks of one fit share. Private to checks/. */
#pragma once

#include "models/gp/checks/doubts.h"
#include "models/gp/checks/survey.h"

typedef struct {
    const assembly *gp;
    const view *table;
    const snapshot *now;
    const int64_t *active; /* [Q] */
    residual_survey seen;
    const char *size;
    doubts found;
    bundle *out;
} inspection;

static inline size_t columns_of(const inspection *it) {
    return it->table->Y.data->columns;
}

static inline phrase name_of(const inspection *it, size_t d) {
    return text_name_or_number(&it->table->Y.data->column_names, d);
}

static inline bool is_active(const inspection *it, size_t q) {
    return it->active[q];
}

bool holds_counts(const inspection *it);

/* Not where it is on already, nor for counts: it would discount the few cells in which a rare one
 * shows. */
bool robust_may_help(const inspection *it);

void raise_doubt(inspection *it, const char *reason, const char *remedy);

/* All are collective. The first is for learnt latents alone. The last is for rows in time, and puts
 * time/persistence. */
status inspect_dimensions(inspection *it, failure *error);
status inspect_residuals(inspection *it, failure *error);
status inspect_persistence(inspection *it, failure *error);
