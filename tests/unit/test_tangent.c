/* A row's linear model, against the marginal Gaussian of its entries: y ~ N(mean, J J' + V) for a
 * standard prior. That takes D x D algebra where the product takes Q x Q. */
#include "models/gp/posterior/tangent.h"
#include "support.h"

enum { MOST_COLUMNS = 37, MOST_DIMS = 7 };

static const double ORIGIN[MOST_DIMS];

static double marginal_covariance(const tangent *line, size_t d, size_t e) {
    double sum = 0;
    for (size_t q = 0; q < line->dims; q++)
        sum += tangent_slopes(line, q)[d] * tangent_slopes(line, q)[e];
    return sum;
}

/* Conditions all columns' means, and the entries, on the seen entries one by one. */
static void check_against_marginal(const tangent *line, const double *y) {
    const size_t D = line->columns;
    long double mean[MOST_COLUMNS], S[MOST_COLUMNS][MOST_COLUMNS], with[MOST_COLUMNS], squares = 0;
    for (size_t d = 0; d < D; d++) {
        mean[d] = tangent_mean(line, d);
        for (size_t e = 0; e < D; e++)
            S[d][e] = marginal_covariance(line, d, e);
    }
    for (size_t seen = 0; seen < D; seen++) {
        if (line->precision[seen] == 0)
            continue;
        const long double var = S[seen][seen] + 1 / (long double)line->precision[seen],
                          error = y[seen] - mean[seen];
        squares += error * error / var;
        for (size_t d = 0; d < D; d++)
            with[d] = S[d][seen];
        for (size_t d = 0; d < D; d++) {
            mean[d] += with[d] * error / var;
            for (size_t e = 0; e < D; e++)
                S[d][e] -= with[d] * with[e] / var;
        }
    }
    assert_near(line->squares, squares, 1e-9);
    for (size_t d = 0; d < D; d++) {
        assert_near(line->mean_var[d], S[d][d], 1e-11);
        if (isnan(y[d]))
            assert_true(isnan(line->residual[d]));
        else
            assert_near(line->residual[d], y[d] - mean[d], 1e-10);
    }
}

static void check_case(const kernel_set *simd, uint64_t seed) {
    const size_t D = 3 + 7 * seed % (MOST_COLUMNS - 2), Q = seed % (MOST_DIMS + 1);
    pool memory = {0};
    tangent line = tangent_create(simd, D, Q, &memory);
    double *y = draw(&memory, seed, D, -2, 2), *other = draw(&memory, seed + 1, D, -2, 2);
    matrix_copy(mat(draw(&memory, seed + 2, (1 + Q) * D, -1, 1), 1 + Q, D),
                mat_strided(line.plane, 1 + Q, D, line.width));
    matrix_copy(mat(draw(&memory, seed + 3, D, 0.5, 30), 1, D), mat(line.precision, 1, D));
    y[1] = other[1] = NAN;
    line.precision[1] = 0;

    tangent_solve(&line, y, ORIGIN);
    tangent_find_variances(&line);
    check_against_marginal(&line, y);
    assert_near(tangent_predict(&line, 0), y[0] - line.residual[0], 1e-12);

    tangent_solve_again(&line, other);
    check_against_marginal(&line, other);

    for (size_t d = 0; d < D; d += D - 1) {
        const double loo_square = tangent_loo_square(&line, d), noise_var = 1 / line.precision[d];
        tangent_drop(&line, d);
        check_against_marginal(&line, other);
        assert_near(loo_square, square(line.residual[d]) / (noise_var + line.mean_var[d]), 1e-9);
    }
    pool_free(&memory);
}

static void any_row_on_every_set(void **state) {
    (void)state;
    for (size_t set = 0; kernels_available(set); set++)
        for (uint64_t seed = 0; seed < 40; seed++)
            check_case(kernels_available(set), seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_row_on_every_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
