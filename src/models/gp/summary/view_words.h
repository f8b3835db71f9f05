/* Which dimensions the views share, and how much of each view they explain. Local. */
#pragma once

#include "models/gp/results/baseline.h"

/* What the summary finds out view by view. Arrays are [views, Q]. */
typedef struct {
    baseline plain[MOST_VIEWS];
    double explained[MOST_VIEWS]; /* the share of its variance, less the covariates' */
    double *use;                  /* as slopes_find_use */
    int64_t *active, *alone;      /* the dimensions that it uses, and that no other view does */
} view_findings;

/* With several views, puts share_by_view, explained_by_view and embedding_weights. One view
 * of counts has the last alone. */
void views_put_shares(const assembly *gp, const view_findings *found, bundle *out);

/* After `active`: sets `active` and `alone`. With several views, puts active_by_view. */
void views_put_use(const assembly *gp, const view_findings *found, bundle *out);

/* After that: their table and their lines of the summary. */
void views_describe(const assembly *gp, const view_findings *found, bundle *out);
