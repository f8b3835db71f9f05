/* The drafts of a GP fit: on a sample of the rows, on a lower bound of the ELBO ("relaxed"), or
 * both (docs/methods/shortcuts.md). */
#pragma once

#include "models/gp/objective/assembly.h"

/* Lists those that would pay. They follow from the tables and the sizes, never from the ranks.
 * Collective. */
void drafts_plan(assembly *whole, model *out);

/* As model_kind.open_draft. */
status drafts_open(const void *whole, const draft *wanted, size_t size, pool *memory, model *out,
                   failure *error);
