/* The fit against a model with no latents or inputs: any covariates and batches' means, and noise.
 */
#pragma once

#include "models/gp/objective/assembly.h"

/* Of one view. The objective and all the views' gains together are what the fit has gained.
 * Outliers and the rows' weights count alike in the ELBO and in that model's likelihood. */
typedef struct {
    double gain; /* nats, over noise of the fit's own kind */
    double left; /* the share of the variance that those alone leave */
    /* Of a GP-LVM's view that the fit leaves mostly to its noise. Else both are false. */
    bool is_correlated; /* the ranks of what those leave */
    bool fits_tails; /* they are not, and with so many outliers the gain may be that of the tails */
} baseline;

/* Counts have none: their gain is NaN, which passes no test, and all is left. Collective. */
status baseline_find(const assembly *gp, const snapshot *now, baseline *out, failure *error);
