/* From an assembly to the arrays of a file (docs/files.md). Collective. */
#pragma once

#include "models/gp/assembly.h"

/* Adds what a model says of its published arrays. */
typedef status summariser(const assembly *gp, const snapshot *now, bundle *out, failure *error);

/* Puts params/; at exactly those objective, explained and posterior/; and what the summariser and
 * the revisers add. Uses x up. */
status publish_fit(assembly *gp, summariser *summarise, double *x, bundle *out, failure *error);

/* eval: puts objective and grad/ at the stored parameters. */
status publish_gradient(const problem *job, const recipe *parts, const bundle *stored, bundle *out,
                        failure *error);
