/* The fitted functions, with q(u) held at its optimum (Titsias 2009; docs/methods/gplvm.md, eq.
 * 10). With w = L^-1 k(Z, x), column d has the mean a_d . w and the variance
 *
 *     signal (1 - w . w + u' B^-1 u)        u = w - feature_mean
 *
 * For Gaussian entries that is in the units of the centred and scaled data. For others it is on the
 * scale of eta, less the intercept, which is `offset`. */
#pragma once

#include "models/gp/covariance/covariance.h"
#include "models/gp/likelihoods/contaminated_t.h"
#include "models/gp/likelihoods/likelihood.h"
#include "models/gp/posterior/batch_functions.h"

typedef struct {
    size_t dims, points, columns; /* Q; M, which here counts the covariates too; D */
    const bundle *stored;
    guide guided;
    const kernel_set *simd;
    bool takes_shortcuts;
    covariance *features;
    double *signal_var, *noise_var; /* [D] */
    const likelihood *likelihood;
    contaminated_t robust;     /* for Gaussian entries */
    double *parameter;         /* [D], for others: the likelihood's, or ones */
    const double *column_mean; /* [D], for others: at depth 1 */
    const double *depth_prior; /* the mean and variance of a row's log depth; null without depths */
    const double *feature_mean;   /* [M], or null for 0 */
    const double *offset, *scale; /* [D] */
    matrix whitener, weights;     /* L^-1, and a' [D, M] */
    matrix feature_weights;       /* a' L^-1 */
    matrix by_feature; /* its transpose, less the known features: [F, tangent_width(D)] */
    shrinkage shrunk;
    batch_functions batches;
    departure_variance departure;        /* of the job's shown batch */
    known_features known, centred_known; /* the second, less `feature_mean`, is for `shrunk` */
    double *usual_effect;                /* [D]: of the usual known features */
    double *feature_tangent;             /* [M, 1 + Q] of scratch */
    layout vector;                       /* the covariance's, as are x and the buffer */
    double *x;
    exchange buffer;
} posterior;

enum { POSTERIOR_LANES = 96 }; /* a whole number of every instruction set's tiles */

/* The following are local, and take points in the file's coordinates. */

static inline bool posterior_is_gaussian(const posterior *fit) {
    return fit->likelihood == &GAUSSIAN;
}

/* L^-1 of the features that depend on the latent. That of the known ones is I. */
static inline matrix posterior_free_whitener(const posterior *fit) {
    const size_t F = fit->points - fit->features->known;
    return mat_strided(fit->whitener.at, F, F, fit->whitener.stride);
}

/* mean, var: [count, D], at the means of any number of rows. Gaussian noise is included. */
void posterior_at_points(posterior *fit, row_moments points, size_t count, double *mean,
                         double *var);

/* Adds to `mean` [D] the departure of a fitted batch at one row's mean. */
void posterior_add_departure(posterior *fit, row_moments row, size_t batch, double *mean);

/* means: [rows, D], at known points. */
void posterior_means(posterior *fit, row_moments points, matrix means);

/* mean, var: [D], exactly, for x drawn from the row's Gaussian. False if memory ran out. */
bool posterior_averaged(posterior *fit, row_moments row, double *mean, double *var);

/* means [rows, D] at one row's possible latents, and var [D] averaged over those.
 * `scratch` is [M, M]. */
void posterior_over_points(posterior *fit, row_moments points, matrix means, double *var,
                           double *scratch);

/* [M, 1], of which only the known features mean anything. */
matrix posterior_known_features(posterior *fit, const double *covariates);

/* effect [D]: what the row's covariates add to its means. */
void posterior_known_effect(posterior *fit, row_moments row, double *effect);

/* For a row with those covariates, the functions' variances over their signals' sum to
 *
 *     sum_d factor_d v_d = -(u' H u + linear . u + constant)
 *
 * where u has only the features that depend on the latent, and H is shrinkage_sum's. This sets
 * `linear` and gives the constant. */
double posterior_sum_variances(posterior *fit, const double *covariates, const double *factor,
                               double *linear);

/* [D] each: a row's entries, with NaN where one is missing; their likelihood's parameter; and the
 * part of their eta that does not depend on the row's latent. */
typedef struct {
    double *y, *parameter, *known;
} observed_row;

/* The caller checks the pool. */
static inline observed_row observed_rows_create(size_t rows, size_t columns, pool *memory) {
    return (observed_row){pool_doubles(memory, rows, columns), pool_doubles(memory, rows, columns),
                          pool_doubles(memory, rows, columns)};
}

static inline observed_row observed_from(observed_row rows, size_t first) {
    return (observed_row){rows.y + first, rows.parameter + first, rows.known + first};
}

/* Sets `parameter` and `known`. Covariates' levels that
 * the fit has not seen count as more Gaussian noise. */
void posterior_describe_row(posterior *fit, row_moments row, double log_depth, observed_row out);

/* Added to totals of counts, so that their ratios are finite. */
#define LEAST_TOTAL 0.5

/* With depths: the log depth that a row's total suggests. */
double posterior_guess_depth(const posterior *fit, held_entries row);

/* The prior of the row's log depth less that guess. It is that of the fit's rows, widened to take
 * the guess in: a new sample may be sequenced to any depth. */
row_prior posterior_depth_prior(const posterior *fit, double guess);

/* plane [1 + Q, width]: the mean at one point, less any covariates' effect, and its slopes. The
 * columns are those of `by_feature`, which is the fit's or has some of its columns. */
void posterior_tangent(posterior *fit, matrix by_feature, const double *point, double *plane);

/* The variance that the inducing points leave at a known point, over the noise: the columns' mean.
 */
double posterior_nystrom_var(posterior *fit, const double *point);

/* y [D]: a local row, centred and scaled if it is Gaussian. Gives how many entries it has. */
size_t posterior_scale_row(const posterior *fit, const table *data, size_t row, double *y);

/* To the data's own units, or to eta, in place. */
void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var);
