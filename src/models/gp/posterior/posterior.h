/* The fitted functions, with q(u) held at its optimum (docs/gplvm.md, eq. 10). With w = L^-1 k(x),
 * column d has the mean a_d . w and the variance signal (1 - w . w + w' B^-1 w). */
#pragma once

#include "models/gp/likelihoods/contaminated_t.h"
#include "models/gp/objective/recipe.h"
#include "models/gp/posterior/shrinkage.h"

typedef struct {
    size_t dims, points, columns; /* Q; M, which here counts the covariates too; D */
    const bundle *stored;
    guide guided;
    const kernel_set *simd;
    covariance *features;
    double *signal_var, *noise_var; /* [D] */
    contaminated_t likelihood;
    const double *offset, *scale; /* [D] */
    matrix whitener, weights;     /* L^-1, and a' [D, M] */
    matrix feature_weights;       /* a' L^-1 */
    shrinkage shrunk;
    double *feature_tangent; /* [M, 1 + Q] of scratch */
    layout vector;           /* the covariance's, as are x and the buffer */
    double *x;
    exchange buffer;
} posterior;

enum { POSTERIOR_LANES = 96 }; /* a whole number of every instruction set's tiles */

/* Borrows `stored`, and checks the pool. Collective. */
status posterior_open(const problem *job, const recipe *parts, const bundle *stored, pool *memory,
                      posterior **opened, failure *error);

/* After the covariance's parameters have changed in `stored`. Local. */
void posterior_reload(posterior *fit);

/* What opening takes, for M points, D columns, G patterns and 1 or D levels of noise. Local. */
double posterior_bytes(size_t points, size_t columns, size_t patterns, size_t levels);

/* The following are local. Points are in the file's coordinates, and results in the scaled data's
 * units. */

/* mean, var: [count, D], noise included, at the means of any number of rows. */
void posterior_at_points(posterior *fit, row_moments points, size_t count, double *mean,
                         double *var);

/* means: [rows, D], at known points. */
void posterior_means(posterior *fit, row_moments points, matrix means);

/* mean, var: [D], exactly, for x drawn from the row's Gaussian. False if memory ran out. */
bool posterior_averaged(posterior *fit, row_moments row, double *mean, double *var);

/* effect [D]: what the row's covariates add to its means. Gives their features' sum of squares. */
double posterior_known_effect(posterior *fit, row_moments row, double *effect);

/* noise_var [D]: with the effects of the row's unseen levels, which are like more noise. */
void posterior_row_noise(const posterior *fit, row_moments row, double *noise_var);

/* tangent [columns, 1 + Q]: the mean at one point, less any covariates' effect, and its slopes, for
 * the columns whose rows of `feature_weights` are given. */
void posterior_tangent(posterior *fit, matrix feature_weights, const double *point,
                       double *tangent);

/* The variance that the inducing points leave at a known point, over the noise: the columns' mean.
 */
double posterior_nystrom_var(posterior *fit, const double *point);

/* y [D]: a local row, centred and scaled. Gives the count of its observed cells. */
size_t posterior_scale_row(const posterior *fit, const table *data, size_t row, double *y);

/* To the data's own units, in place. */
void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var);
