/* Which entries of one row are outliers, by their leave-one-out residuals: the worst first, since
 * one outlier makes the others look like outliers too. Local. */
#pragma once

#include "base/numbers.h"
#include "models/gp/posterior/posterior.h"
#include "models/gp/posterior/tangent.h"

/* The variance of a Gaussian z, from the mean of sqrt |z|, on which a few outliers have little
 * say. */
static inline double variance_by_roots(double mean_root) {
    return pow(mean_root / 0.82218, 4); /* the mean for a variance of 1 */
}

/* What an entry is allowed beside its noise, given its predictive variance: four times the
 * function's own. Where rows are few the fit is often worse than it believes, and a true extreme
 * that is once called an outlier is never fitted again. */
static inline double outlier_allowance(double noise_var, double var) {
    return 4 * (var - noise_var);
}

typedef struct {
    tangent line;
    double *var;      /* [D]: of an entry about the tangent, in a row of weight 1 */
    bool *is_outlier; /* [D] */
    size_t *dropped;  /* [D] of scratch */
} outlier_classifier;

/* No entry is tried unless its squared leave-one-out error is so many variances. */
#define LEAST_LOO_SQUARE 9.0

/* An entry so many of its column's spreads from the mean is an outlier, however noisy its row. */
#define FAR_SPREADS 20.0

static inline bool classifier_is_far(const outlier_classifier *self,
                                     const contaminated_t *likelihood, const double *y, size_t d) {
    return square(y[d] - tangent_mean(&self->line, d)) >
               square(FAR_SPREADS) * (square(likelihood->spread[d]) + self->var[d]) &&
           fabs(y[d]) >= likelihood->leeway[d];
}

/* `dims` is 0 where the rows' latents are known. The caller checks the pool. */
outlier_classifier classifier_create(const kernel_set *simd, size_t columns, size_t dims,
                                     pool *memory);

/* Sets the tangent and the variances from the fitted functions, given posterior_at_points there. */
void classifier_linearise(outlier_classifier *self, posterior *fit, row_moments row,
                          const double *mean, const double *var);

/* y: [D], centred and scaled, with NaN where it is missing. `weight` is a guess at the row's. Sets
 * `is_outlier`, gives their count, and leaves the tangent solved without them. */
size_t classifier_find_outliers(outlier_classifier *self, const contaminated_t *likelihood,
                                const double *y, const double *point, double weight);
