/* Each likelihood against the definitions: sums over its support, and finite differences. */
#include "support.h"

#include "models/gp/likelihoods/likelihood.h"

static const likelihood *const DISCRETE[] = {&POISSON, &NEGATIVE_BINOMIAL, &BERNOULLI};

typedef struct {
    double log_p, gradient, curvature, mean, var;
} entry;

static entry entry_at(const likelihood *model, double y, double eta, double theta) {
    entry one;
    one.log_p = model->normaliser(y, theta).value -
                likelihood_deviance(model, kernels_best(), (predictors){1, &eta, &theta}, &y,
                                    &one.gradient, &one.curvature) /
                    2;
    likelihood_moments(model, kernels_best(), (predictors){1, &eta, &theta}, &one.mean, &one.var);
    return one;
}

static void check_by_summing(const likelihood *model, double eta, double theta) {
    double total = 0, first = 0, second = 0, information = 0;
    for (int y = 0; y <= fmin(model->largest, 3000); y++) {
        const entry one = entry_at(model, y, eta, theta);
        const double p = exp(one.log_p), h = 1e-5;
        total += p, first += p * y, second += p * y * y, information += p * square(one.gradient);
        const canonical_form here = model->canonical(eta, theta), at_0 = model->canonical(0, theta);
        assert_near(one.log_p - entry_at(model, y, 0, theta).log_p,
                    y * (here.natural - at_0.natural) - here.cumulant + at_0.cumulant,
                    1e-10 * (1 + y));
        assert_near(
            one.gradient,
            (entry_at(model, y, eta + h, theta).log_p - entry_at(model, y, eta - h, theta).log_p) /
                (2 * h),
            1e-6 * (1 + y));
    }
    const double mean = entry_at(model, 0, eta, theta).mean, var = second - square(first);
    assert_near(total, 1, 1e-10);
    assert_near(mean, first, 1e-9);
    assert_near(entry_at(model, 0, eta, theta).var, var, 1e-7);
    assert_near(model->link(mean), eta, 1e-12);
    assert_near(model->variance(mean, 0, theta), var, 1e-7);
    assert_near(entry_at(model, 0, eta, theta).curvature, information, 1e-9);
    assert_near(model->curvature(mean, theta).value, information, 1e-9);
    assert_near(model->log_predictive(1, mean, var), entry_at(model, 1, eta, theta).log_p, 1e-7);
}

static void moments_are_those_of_the_probabilities(void **unused) {
    (void)unused;
    for (size_t k = 0; k < COUNT_OF(DISCRETE); k++)
        for (uint64_t seed = 0; seed < 10; seed++)
            check_by_summing(DISCRETE[k], 7 * random_uniform(seed, STREAM_START, 0, 0) - 4,
                             exp(8 * random_uniform(seed, STREAM_START, 0, 1) - 0.5));
}

static void variance_over_a_gaussian_eta(void **unused) {
    (void)unused;
    const double eta_var = 0.4, theta = 3, step = 0.05;
    for (size_t k = 0; k < COUNT_OF(DISCRETE); k++) {
        double first = 0, second = 0;
        for (int i = -200; i <= 200; i++) {
            const double weight = step * exp(log_normal_density(i * step, 0, eta_var)),
                         mean = entry_at(DISCRETE[k], 0, 0.7 + i * step, theta).mean;
            first += weight * mean;
            second += weight * (DISCRETE[k]->variance(mean, 0, theta) + square(mean));
        }
        assert_near(DISCRETE[k]->variance(first, eta_var, theta), second - square(first), 1e-9);
    }
}

static long double textbook_normaliser(long double y, long double theta) {
    return lgammal(y + theta) - lgammal(theta) - lgammal(y + 1) - theta * log1pl(y / theta) -
           (y > 0 ? y * log1pl(theta / y) : 0);
}

static void normaliser_is_exact_for_any_count(void **unused) {
    (void)unused;
    const double counts[] = {0, 1, 2, 11, 12, 13, 64, 2001, 7e6}, shapes[] = {1e-3, 0.7, 30, 1e5};
    const long double h = 1e-5L;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const double y = counts[i];
        for (size_t j = 0; j < COUNT_OF(shapes); j++) {
            const with_gradient got = NEGATIVE_BINOMIAL.normaliser(y, shapes[j]);
            assert_near(got.value, textbook_normaliser(y, shapes[j]), 1e-11 + 1e-13 * y);
            assert_near(got.grad_log_parameter,
                        (textbook_normaliser(y, shapes[j] * expl(h)) -
                         textbook_normaliser(y, shapes[j] * expl(-h))) /
                            (2 * h),
                        1e-7 + 1e-10 * y);
        }
        assert_near(NEGATIVE_BINOMIAL.normaliser(y, 1e30).value, POISSON.normaliser(y, 0).value,
                    1e-13 * y);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(moments_are_those_of_the_probabilities),
                                       cmocka_unit_test(variance_over_a_gaussian_eta),
                                       cmocka_unit_test(normaliser_is_exact_for_any_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
