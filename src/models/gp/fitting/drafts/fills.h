/* Gaps as unknowns, in a loose draft. With each gap at its fitted mean the table is complete, and
 * the bound is a looser one (docs/shortcuts.md). Collective. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Sets the fills from the rows' features, and `weights` [D, M] on those. The view must then take
 * them up. Local. */
void fills_renew(const targets *Y, covariance *features, row_moments rows, matrix weights);

/* After a step: now and then renews all fills from its evaluation, and says REVIEW_ADJUSTED. */
review fills_review(assembly *gp, const climb *so_far);
