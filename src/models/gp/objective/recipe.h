/* Which parts a GP model is made of. */
#pragma once

#include "models/gp/terms/collapsed/noise/noise.h"
#include "models/gp/terms/collapsed/statistics/statistics.h"

typedef struct {
    const model_description *about;
    latents_builder *latents;
    covariance_builder *covariance;
    noise_builder *noise;
    statistics_builder *statistics;
    pace unfolding_pace, usual_pace;
    double steps_before_revising;   /* in the last stage */
    latents_builder *loose_latents; /* for a loose draft, these take the place of the others */
    statistics_builder *loose_statistics;
} recipe;
