/* Negative binomial with mean exp(eta) and shape theta, so that var = mean + mean^2 / theta:
 *
 *     log p = y eta - (y + theta) log(1 + exp(eta) / theta)
 *             + log(Gamma(y + theta) / (Gamma(theta) theta^y y!))
 *
 * Both lines tend to the Poisson's as theta grows. */
#include <float.h>

#include "base/numbers.h"
#include "models/gp/likelihoods/likelihood.h"

/* From here Stirling's series below are good to 1e-12 (Abramowitz and Stegun, 6.1.41, 6.3.18). */
enum { SERIES_FROM = 12 };

/* log Gamma(z) - (z - 1/2) log z + z - log(2 pi) / 2 */
static double log_gamma_tail(double z) {
    const double s = 1 / square(z);
    return (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s / 1680))) / z;
}

/* digamma(z) - log z */
static double digamma_tail(double z) {
    const double s = 1 / square(z);
    return -0.5 / z - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s / 240)));
}

/* The second line above. Its ratio of gamma functions is a product of y factors. The first few are
 * taken as they are, and the rest from the series, whose leading terms are cancelled by hand: a
 * difference of two lgamma would lose every digit at a large theta. */
static with_gradient log_coefficient(double y, double theta) {
    const int first = (int)fmin(y, SERIES_FROM);
    double product = 1, gradient = 0;
    for (int k = 1; k < first; k++) {
        product *= (1 + k / theta) / (k + 1);
        gradient -= k / (theta + k);
    }
    if (y == first)
        return (with_gradient){log(product), gradient};
    const double rest = y - first, from = theta + first, to = theta + y,
                 log_ratio = log1p(rest / from);
    return (with_gradient){
        log(product) + rest * log1p(first / theta) + (to - 0.5) * log_ratio - rest +
            log_gamma_tail(to) - log_gamma_tail(from) - lgamma(y + 1) + lgamma(first + 1),
        gradient + theta * (log_ratio + digamma_tail(to) - digamma_tail(from)) - rest};
}

static with_gradient normalise(double y, double theta) {
    if (y == 0)
        return (with_gradient){0, 0};
    const with_gradient coefficient = log_coefficient(y, theta);
    const double log_ratio = log1p(y / theta);
    return (with_gradient){coefficient.value + y * log(y) - (y + theta) * log_ratio,
                           coefficient.grad_log_parameter + y - theta * log_ratio};
}

/* With the shape that gives those moments. */
static double log_predictive(double y, double mean, double var) {
    const double theta = mean / fmax(var / mean - 1, DBL_EPSILON);
    return y * log(mean) - (y + theta) * log1p(mean / theta) + log_coefficient(y, theta).value;
}

static canonical_form canonical(double eta, double theta) {
    const double log_ratio = log1p(exp(eta) / theta);
    return (canonical_form){eta - log_ratio, theta * log_ratio};
}

static with_gradient curvature_at(double mean, double theta) {
    const double value = mean / (1 + mean / theta);
    return (with_gradient){value, square(value) / theta};
}

/* Over a Gaussian eta, exp(eta) is log-normal. */
static double variance(double mean, double eta_var, double theta) {
    return mean + square(mean) * (expm1(eta_var) + exp(eta_var) / theta);
}

const likelihood NEGATIVE_BINOMIAL = {.name = "negative-binomial",
                                      .parameter = "params/dispersion",
                                      .glm = {.family = GLM_NEGATIVE_BINOMIAL},
                                      .normaliser = normalise,
                                      .link = log,
                                      .canonical = canonical,
                                      .curvature = curvature_at,
                                      .variance = variance,
                                      .log_predictive = log_predictive,
                                      .is_discrete = true,
                                      .largest = INFINITY};
