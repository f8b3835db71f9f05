/* Gaps as unknowns, in a loose draft. With each gap at its fitted mean the table is complete, and
 * the bound is a looser one (docs/shortcuts.md). Collective. */
#pragma once

#include "models/gp/assembly.h"

/* Sets a view's fills from the rows and the features last loaded, and `weights` [D, M] on those.
 * The caller then takes the targets up. */
void fills_renew(const assembly *gp, view *one, matrix weights);

/* After a step: now and then renews all fills from its evaluation, and says REVIEW_ADJUSTED. */
review fills_review(assembly *gp, const climb *so_far);
