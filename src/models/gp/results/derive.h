/* What a GP-LVM's file would hold if it were written today, from what an older one has. */
#pragma once

#include "models/model.h"

/* As model_kind.derive: puts the embedding and the slopes. */
status derive_from_latents(const problem *job, const bundle *stored, bundle *out, failure *error);
