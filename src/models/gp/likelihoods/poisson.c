/* Poisson with mean exp(eta):        log p = y eta - exp(eta) - log y! */
#include <math.h>

#include "models/gp/likelihoods/likelihood.h"

static with_gradient normalise(double y, double none) {
    (void)none;
    return (with_gradient){y > 0 ? y * (log(y) - 1) - lgamma(y + 1) : 0, 0};
}

static canonical_form canonical(double eta, double none) {
    (void)none;
    return (canonical_form){eta, exp(eta)};
}

static with_gradient curvature_at(double mean, double none) {
    (void)none;
    return (with_gradient){mean, 0};
}

static double variance(double mean, double eta_var, double none) {
    (void)none;
    return NEGATIVE_BINOMIAL.variance(mean, eta_var, INFINITY);
}

/* Mixed over a gamma-distributed mean, it is a negative binomial. */
static double log_predictive(double y, double mean, double var) {
    return NEGATIVE_BINOMIAL.log_predictive(y, mean, var);
}

const likelihood POISSON = {.name = "poisson",
                            .glm = {.family = GLM_POISSON},
                            .normaliser = normalise,
                            .link = log,
                            .canonical = canonical,
                            .curvature = curvature_at,
                            .variance = variance,
                            .log_predictive = log_predictive,
                            .is_discrete = true,
                            .largest = INFINITY};
