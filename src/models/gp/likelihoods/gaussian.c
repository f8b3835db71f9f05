/* Gaussian with mean eta. The parameter is the precision. */
#include "base/numbers.h"
#include "models/gp/likelihoods/likelihood.h"

static with_gradient normalise(double y, double precision) {
    (void)y;
    return (with_gradient){(log(precision) - LOG_TWO_PI) / 2, 0.5};
}

static double identity(double mean) {
    return mean;
}

static canonical_form canonical(double eta, double precision) {
    (void)precision;
    return (canonical_form){eta, square(eta) / 2};
}

static with_gradient curvature_at(double mean, double precision) {
    (void)mean;
    return (with_gradient){precision, precision};
}

static double variance(double mean, double eta_var, double precision) {
    (void)mean;
    return 1 / precision + eta_var;
}

const likelihood GAUSSIAN = {.name = "gaussian",
                             .glm = {.family = GLM_GAUSSIAN},
                             .normaliser = normalise,
                             .link = identity,
                             .canonical = canonical,
                             .curvature = curvature_at,
                             .variance = variance,
                             .log_predictive = log_normal_density};
