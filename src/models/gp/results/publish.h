/* From an assembly to the arrays of a file (docs/files.md). Collective. */
#pragma once

#include "models/gp/assembly.h"

/* Puts params/, and at exactly those objective, explained and posterior/. Uses x up. */
status publish_fit(assembly *gp, double *x, bundle *out, failure *error);

/* eval: puts objective and grad/ at the stored parameters. */
status publish_gradient(const problem *job, const recipe *parts, const bundle *stored, bundle *out,
                        failure *error);
