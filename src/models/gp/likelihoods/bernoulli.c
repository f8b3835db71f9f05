/* Bernoulli with the log odds eta:        log p = y eta - log(1 + exp(eta)) */
#include <float.h>
#include <math.h>

#include "models/gp/likelihoods/likelihood.h"

static with_gradient normalise(double y, double none) {
    (void)y, (void)none;
    return (with_gradient){0, 0};
}

static double logit(double mean) {
    return log(mean) - log1p(-mean);
}

static canonical_form canonical(double eta, double none) {
    (void)none;
    return (canonical_form){eta, fmax(eta, 0) + log1p(exp(-fabs(eta)))};
}

static with_gradient curvature_at(double mean, double none) {
    (void)none;
    return (with_gradient){mean * (1 - mean), 0};
}

/* A mixture of Bernoullis is one again. */
static double variance(double mean, double eta_var, double none) {
    (void)eta_var, (void)none;
    return mean * (1 - mean);
}

/* A mean may have been rounded to 1. */
static double log_predictive(double y, double mean, double var) {
    (void)var;
    return log(fmax(y > 0 ? mean : 1 - mean, DBL_EPSILON));
}

const likelihood BERNOULLI = {.name = "bernoulli",
                              .glm = {.family = GLM_BERNOULLI},
                              .normaliser = normalise,
                              .link = logit,
                              .canonical = canonical,
                              .curvature = curvature_at,
                              .variance = variance,
                              .log_predictive = log_predictive,
                              .is_discrete = true,
                              .largest = 1};
