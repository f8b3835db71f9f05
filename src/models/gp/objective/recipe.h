/* Which parts a GP model is made of. Each view's term follows from its likelihood. */
#pragma once

#include "models/gp/latents/latents.h"

typedef struct {
    const model_description *about;
    latents_builder *latents;
    latents_builder *tied_latents; /* where a draft's term ties the rows' variances */
    step_scales unfolding_steps, usual_steps;
    double steps_before_revising; /* in the last stage */
} recipe;
