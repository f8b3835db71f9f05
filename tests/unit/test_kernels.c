/* One suite for every kernel set that this CPU runs, against the textbook closed forms in extended
 * precision, against quadrature, and against finite differences. */
#include "kernels/kernels.h"
#include "support.h"

typedef struct {
    const kernel_set *kernels;
    psi_block block;
    double *mean, *t, *z;
    pool memory;
} fixture;

/* Case `seed` has its own shape, and a variance from 1e-7 to 10, so every series is used. */
static fixture make_case(const kernel_set *kernels, uint64_t seed) {
    const size_t rows = 1 + random_bits(seed, STREAM_FOLDS, 0, 0) % 45, Q = 1 + seed % 13;
    const size_t M = seed % 9 == 8 ? 71 : 1 + random_bits(seed, STREAM_FOLDS, 1, 0) % 19;
    const size_t lanes = round_up(rows, kernels->tile);
    const double t = pow(10, 1 - (double)(seed % 17) / 2), reach = 2 / sqrt((double)Q);
    fixture it = {.kernels = kernels};
    it.mean = draw(&it.memory, seed, Q * lanes, -reach, reach);
    it.t = draw(&it.memory, seed + 1, Q * lanes, t / 3, t);
    it.z = draw(&it.memory, seed + 2, M * Q, -reach, reach);
    it.block = (psi_block){lanes,
                           rows,
                           Q,
                           M,
                           it.z,
                           it.mean,
                           it.t,
                           poison(&it.memory, M * lanes),
                           poison(&it.memory, psi_scratch_length(Q, M))};
    kernels->expect(&it.block);
    return it;
}

static long double psi1(const psi_block *b, size_t n, size_t m) {
    long double product = 1;
    for (size_t q = 0; q < b->dims; q++) {
        const long double d = (long double)b->mean[q * b->lanes + n] - b->inducing[m * b->dims + q];
        const long double width = 1.0L + b->t[q * b->lanes + n];
        product *= expl(-d * d / (2 * width)) / sqrtl(width);
    }
    return product;
}

static long double covariance(const psi_block *b, size_t n, size_t m, size_t other) {
    long double exponent = 0, height = 1;
    for (size_t q = 0; q < b->dims; q++) {
        const long double z = b->inducing[m * b->dims + q], y = b->inducing[other * b->dims + q];
        const long double d = b->mean[q * b->lanes + n] - (z + y) / 2;
        const long double width = 1.0L + 2 * b->t[q * b->lanes + n];
        exponent -= (z - y) * (z - y) / 4 + d * d / width;
        height *= width;
    }
    return expl(exponent) / sqrtl(height) - psi1(b, n, m) * psi1(b, n, other);
}

static void check_forward(fixture *it) {
    const psi_block *b = &it->block;
    double *terms = poison(&it->memory, pair_count(b->points) * b->lanes);
    double *sums = draw(&it->memory, 0, pair_count(b->points), 0, 0);
    it->kernels->pair_terms(b, terms);
    it->kernels->add_pair_sums(b, sums);
    for (size_t m = 0, pair = 0; m < b->points; m++)
        for (size_t other = 0; other <= m; other++, pair++) {
            const double tolerance = 1e-18 + 3e-14 * fmin(1, b->t[0]); /* it shrinks with t */
            long double sum = 0;
            for (size_t n = 0; n < b->lanes; n++) {
                const long double term = n < b->rows ? covariance(b, n, m, other) : 0;
                assert_near(terms[pair * b->lanes + n], term, tolerance);
                if (other == m)
                    assert_near(b->psi[m * b->lanes + n], n < b->rows ? psi1(b, n, m) : 0, 2e-15);
                sum += term;
            }
            assert_near(sums[pair], sum, tolerance * (double)b->rows);
        }
}

/* F = sum grad_psi psi + sum grad_pairs term */
static long double weighted_sum(const psi_block *b, const psi_gradient *weights) {
    long double sum = 0;
    for (size_t n = 0; n < b->rows; n++)
        for (size_t m = 0, pair = 0; m < b->points; m++) {
            sum += weights->grad_psi[m * b->lanes + n] * psi1(b, n, m);
            for (size_t other = 0; weights->grad_pairs && other <= m; other++, pair++)
                sum += weights->grad_pairs[weights->per_row ? pair * b->lanes + n : pair] *
                       covariance(b, n, m, other);
        }
    return sum;
}

static void check_slope(const psi_block *b, const psi_gradient *weights, double *value,
                        double slope) {
    const double kept = *value, above = kept + 1e-5, below = kept - 1e-5;
    *value = above;
    const long double high = weighted_sum(b, weights);
    *value = below;
    const long double low = weighted_sum(b, weights);
    *value = kept;
    assert_near(slope, (high - low) / (above - below), 1e-7 * (1 + fabs(slope)));
}

static void check_backward(fixture *it, uint64_t seed) {
    const psi_block *b = &it->block;
    const size_t Q = b->dims, M = b->points;
    const psi_gradient grad = {
        .grad_psi = draw(&it->memory, seed, M * b->lanes, -1, 1),
        .grad_pairs = seed % 5 ? draw(&it->memory, seed, pair_count(M) * b->lanes, -1, 1) : NULL,
        .per_row = seed % 2,
        .mean = poison(&it->memory, Q * b->lanes),
        .t = poison(&it->memory, Q * b->lanes),
        .inducing = pool_doubles(&it->memory, M, Q)};
    it->kernels->backward(b, &grad);
    const size_t entry = seed % Q * b->lanes + b->rows - 1, point = seed * 7 % (M * Q);
    check_slope(b, &grad, it->mean + entry, grad.mean[entry]);
    check_slope(b, &grad, it->t + entry, grad.t[entry]);
    check_slope(b, &grad, it->z + point, grad.inducing[point]);
}

static void check_backward_of_known_rows(fixture *it, uint64_t seed) {
    const psi_block *b = &it->block;
    const size_t Q = b->dims, M = b->points;
    const psi_gradient grad = {.grad_psi = draw(&it->memory, seed, M * b->lanes, -1, 1),
                               .mean = poison(&it->memory, Q * b->lanes),
                               .inducing = pool_doubles(&it->memory, M, Q)};
    for (size_t i = 0; i < Q * b->lanes; i++)
        it->t[i] = 0;
    it->kernels->expect(b);
    it->kernels->backward(b, &grad);
    const size_t entry = seed % Q * b->lanes + b->rows - 1, point = seed * 7 % (M * Q);
    check_slope(b, &grad, it->mean + entry, grad.mean[entry]);
    check_slope(b, &grad, it->z + point, grad.inducing[point]);
}

/* The inducing points serve as terms, of which every other is taken, and the means as weights. */
static void check_least(fixture *it) {
    const psi_block *b = &it->block;
    const size_t Q = b->dims, count = (b->points + 1) / 2;
    double *least = poison(&it->memory, b->lanes), *where = poison(&it->memory, b->lanes);
    it->kernels->find_least(it->z, count, 2 * Q, Q, it->mean, b->lanes, least, where);
    for (size_t n = 0; n < b->lanes; n++) {
        assert_true(where[n] >= 0 && where[n] < (double)count);
        for (size_t i = 0; i < count; i++) {
            double product = 0;
            for (size_t q = 0; q < Q; q++)
                product += it->z[2 * i * Q + q] * it->mean[q * b->lanes + n];
            assert_true(least[n] < product + 1e-14);
            if ((double)i == where[n])
                assert_near(least[n], product, 1e-14);
        }
    }
}

static void check_grams(fixture *it, uint64_t seed) {
    const size_t lanes = it->block.lanes, columns = it->block.points, width = it->block.dims;
    const double *plane = draw(&it->memory, seed, columns * width * lanes, -1, 1),
                 *weights = draw(&it->memory, seed + 1, columns * lanes, 0, 2);
    double *grams = poison(&it->memory, pair_count(width) * lanes);
    it->kernels->find_grams(plane, weights, columns, width, lanes, grams);
    for (size_t i = 0, pair = 0; i < width; i++)
        for (size_t j = 0; j <= i; j++, pair++)
            for (size_t n = 0; n < lanes; n++) {
                double sum = 0;
                for (size_t c = 0; c < columns; c++)
                    sum += weights[c * lanes + n] * plane[(c * width + i) * lanes + n] *
                           plane[(c * width + j) * lanes + n];
                assert_near(grams[pair * lanes + n], sum, 1e-12);
            }
}

static void any_case_on_every_set(void **state) {
    (void)state;
    for (size_t set = 0; kernels_available(set); set++)
        for (uint64_t seed = 0; seed < 26; seed++) {
            fixture it = make_case(kernels_available(set), seed);
            check_forward(&it);
            check_backward(&it, seed);
            check_backward_of_known_rows(&it, seed);
            check_least(&it);
            check_grams(&it, seed);
            pool_free(&it.memory);
        }
}

static void the_closed_forms_are_the_integrals(void **state) {
    (void)state;
    const double mean = 0.3, t = 0.7, z[] = {-0.9, 1.4}, step = 0.01;
    const psi_block b = {.lanes = 1, .rows = 1, .dims = 1, .inducing = z, .mean = &mean, .t = &t};
    double first = 0, second = 0, both = 0;
    for (int i = -1200; i <= 1200; i++) {
        const double x = i * step, weight = step * exp(log_normal_density(x, mean, t));
        const double k0 = exp(-square(x - z[0]) / 2), k1 = exp(-square(x - z[1]) / 2);
        first += weight * k0;
        second += weight * k1;
        both += weight * k0 * k1;
    }
    assert_near(psi1(&b, 0, 0), first, 1e-13);
    assert_near(covariance(&b, 0, 1, 0), both - first * second, 1e-13);
}

static void single_precision_history_of_any_length(void **state) {
    (void)state;
    enum { LONGEST = 77 };
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t count = 0; count < LONGEST; count++) {
            float a[LONGEST];
            double b[LONGEST], dot = 0;
            for (size_t i = 0; i < LONGEST; i++) {
                a[i] = (float)i - 9;
                b[i] = (double)(i % 5);
                dot += i < count ? a[i] * b[i] : 0;
            }
            assert_near(kernels_available(set)->dot_floats(a, b, count), dot, 0);
            kernels_available(set)->add_floats(2, a, count, b);
            for (size_t i = 0; i < LONGEST; i++)
                assert_near(b[i], (double)(i % 5) + (i < count ? 2 * a[i] : 0), 0);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_case_on_every_set),
                                       cmocka_unit_test(the_closed_forms_are_the_integrals),
                                       cmocka_unit_test(single_precision_history_of_any_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
