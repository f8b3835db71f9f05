/* The fit against a model with no latents or inputs: any covariates and batches' means, and noise.
 */
#pragma once

#include "models/gp/objective/assembly.h"

/* Of one view. The objective and all the views' gains together are what the fit has gained.
 * Outliers and the rows' weights count alike in the ELBO and in that model's likelihood. */
typedef struct {
    double gain; /* nats, over noise of the fit's own kind */
    double left; /* the share of the variance that those alone leave */
    /* Both are false unless the columns' ranks were tested. */
    bool is_correlated;
    bool has_heavy_tails; /* many outliers, and no sign of structure but the gain */
} baseline;

/* Counts have none: their gain is NaN, which passes no test, and all is left. Collective. */
status baseline_find(const assembly *gp, const snapshot *now, baseline *out, failure *error);
