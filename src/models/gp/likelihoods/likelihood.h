/* The likelihood p(y | eta) of one entry, given its linear predictor eta and at most one parameter.
 * Each is an exponential family, as in a generalised linear model (McCullagh and Nelder 1989):
 *
 *     log p(y | eta) = normaliser(y) - deviance(y, eta) / 2
 *
 * To add one, write a file like poisson.c and list it in likelihood.c. Local. */
#pragma once

#include "io/table.h"
#include "kernels/glm.h"
#include "kernels/kernels.h"

/* A function of the parameter, and its derivative in the parameter's logarithm. */
typedef struct {
    double value, grad_log_parameter;
} with_gradient;

typedef struct {
    double natural, cumulant;
} canonical_form;

typedef struct {
    const char *name;      /* as --likelihood and /params/likelihood have it */
    const char *parameter; /* its dataset [D], or null */

    /* The deviance with its gradient, and the moments at one eta: a tuned loop, or two plain
     * functions. */
    glm_likelihood glm;

    /* The log density of the saturated model, whose mean is y. */
    with_gradient (*normaliser)(double y, double parameter);

    double (*link)(double mean); /* eta */

    /* log p = y natural - cumulant + terms free of eta; for the Gaussian, at unit precision. */
    canonical_form (*canonical)(double eta, double parameter);

    /* The Fisher information in eta of an entry with that mean. */
    with_gradient (*curvature)(double mean, double parameter);

    /* Var[y], where y has that mean and eta is Gaussian with the variance `eta_var`. It is
     * quadratic in the mean. */
    double (*variance)(double mean, double eta_var, double parameter);

    /* log p(y) under a prediction with that mean and variance, in the family that mixes this one
     * over its conjugate prior. */
    double (*log_predictive)(double y, double mean, double var);

    /* Its support: any number, or else the whole numbers from 0 to `largest`. */
    bool is_discrete;
    double largest;
} likelihood;

extern const likelihood GAUSSIAN, POISSON, NEGATIVE_BINOMIAL, BERNOULLI;

/* Null for an unknown name. A file that names none, "", has the Gaussian. */
const likelihood *likelihood_find(const char *name);

/* [count] each. `parameter` is null for a likelihood without one. */
typedef struct {
    size_t count;
    const double *eta, *parameter;
} predictors;

/* Gives the deviance of y [count], in which NaN is missing. Sets the gradient of log p in each eta,
 * and its expected curvature, the Fisher information: both 0 where y is missing. */
static inline double likelihood_deviance(const likelihood *self, const kernel_set *simd,
                                         predictors at, const double *y, double *gradient,
                                         double *curvature) {
    return -2 * simd->glm->score_row(&(glm_row){self->glm, at.count, at.eta, at.parameter}, y,
                                     gradient, curvature);
}

/* E[y] and Var[y] at each eta. */
static inline void likelihood_moments(const likelihood *self, const kernel_set *simd, predictors at,
                                      double *mean, double *var) {
    simd->glm->row_moments(&(glm_row){self->glm, at.count, at.eta, at.parameter}, mean, var);
}

/* The sum of the normalisers of a row's observed entries. `parameter` is [D] or null. A discrete
 * likelihood's is 0 at y = 0, so the zeros of a sparse row cost nothing. */
double likelihood_row_normaliser(const likelihood *self, held_entries row, const double *parameter);
