/* The fitted functions, with q(u) held at its optimum (docs/gplvm.md, eq. 10). With w = L^-1 k(x),
 * column d has the mean a_d . w and the variance signal (1 - w . w + w' B^-1 w). */
#pragma once

#include "models/gp/bound.h"
#include "models/model.h"

typedef struct {
    const kernel_set *kernels;
    size_t dims, points, columns, patterns; /* Q, M, D, G */
    gp_point at;                            /* with no rows */
    const double *offset, *scale;           /* [D] */
    matrix whitener, weights;               /* L^-1, and a' [D, M] */
    matrix projected;                       /* a' L^-1 */
    const double *covariance;               /* [G, M, M]: B^-1 */
    size_t *pattern;                        /* [D] */
    psi_block block;                        /* scratch, as are the rest */
    double *mean, *t, *product, *function_var, *kernel_slopes;
} posterior;

enum { POSTERIOR_LANES = 96 }; /* a whole number of every set's tiles */

/* Borrows `stored`, and checks the pool. Collective. */
status posterior_open(const problem *job, const bundle *stored, pool *memory, posterior *fit,
                      failure *error);

/* What that takes, for M points, D columns and G patterns. Local. */
double posterior_bytes(size_t points, size_t columns, size_t patterns);

/* The following are local. Points are in the model's own coordinates, and results in the scaled
 * data's units. */

/* Sets the block's rows to N(points_n, var_n), at most POSTERIOR_LANES of them, and finds psi.
 * Both have the given stride; `var` may be null. */
void posterior_load(posterior *fit, const double *points, const double *var, size_t stride,
                    size_t count);

/* mean, var: [count, D], noise included, at any number of known points. `var` may be null. */
void posterior_at_points(posterior *fit, const double *points, size_t count, double *mean,
                         double *var);

/* mean, var: [D], exactly, for x drawn from the prior N(0, I). False if memory ran out. */
bool posterior_under_prior(posterior *fit, double *mean, double *var);

/* slopes: [D, Q], of the mean at one point. */
void posterior_slopes(posterior *fit, const double *point, double *slopes);

/* To the data's own units, in place. */
void posterior_restore_units(const posterior *fit, size_t count, double *mean, double *var);

/* Puts mean and var for the points in job->inputs. Collective. */
status posterior_predict(const problem *job, const bundle *stored, bundle *out, failure *error);

/* A view of job->data without the cells of columns that the fit never saw. Collective. */
status posterior_usable_data(const problem *job, const bundle *stored, pool *memory, table *usable,
                             failure *error);
