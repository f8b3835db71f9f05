/* The one interface, whole on each rank and on a process grid, against plain loops. */
#include <stdlib.h>

#include <cblas.h>

#include "linalg/grid.h"
#include "linalg/threads.h"
#include "support_mpi.h"

static matrix spread(pool *memory, const grid *layout, const double *whole, size_t n) {
    const matrix part = matrix_take(memory, layout, n, n);
    matrix_distribute(mat(whole, n, n), part);
    return part;
}

static double *gather(pool *memory, matrix part) {
    double *whole = poison(memory, part.rows * part.rows);
    matrix_collect(part, mat(whole, part.rows, part.rows));
    return whole;
}

/* a b' */
static double *product(pool *memory, const double *a, const double *b, size_t n) {
    double *c = pool_doubles(memory, n, n);
    for (size_t i = 0; i < n * n; i++)
        for (size_t k = 0; k < n; k++)
            c[i] += a[i / n * n + k] * b[i % n * n + k];
    return c;
}

static void assert_same(pool *memory, matrix got, const double *wanted) {
    const double *whole = gather(memory, got);
    for (size_t i = 0; i < got.rows * got.rows; i++)
        assert_near(whole[i], wanted[i], 1e-10);
}

static void check_size(pool *memory, const grid *layout, size_t n) {
    double *factor = draw(memory, 1, n * n, -0.1, 0.1), log_diagonal = 0;
    const double *other = draw(memory, 2, n * n, -1, 1);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i; j < n; j++)
            factor[i * n + j] = j == i ? 1 + (double)(i % 3) : 0;
        log_diagonal += log(factor[i * n + i]);
    }
    const matrix L = spread(memory, layout, product(memory, factor, factor, n), n);
    assert_true(matrix_cholesky(L));
    assert_same(memory, L, factor);
    assert_near(matrix_log_trace(L), log_diagonal, 1e-10);

    const matrix B = spread(memory, layout, other, n), C = matrix_take(memory, layout, n, n);
    matrix_multiply(1, B, transposed(L), 0, C);
    assert_same(memory, C, product(memory, other, factor, n));
    matrix_triangular_solve(FROM_RIGHT, transposed(L), C);
    assert_same(memory, C, other);
    matrix_triangular_multiply(FROM_LEFT, L, C);
    matrix_triangular_invert(L);
    matrix_triangular_multiply(FROM_LEFT, L, C);
    assert_same(memory, C, other);

    const double spoilers[] = {-1, NAN};
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        double *spoilt = product(memory, factor, factor, n);
        spoilt[n * n - 1] = spoilers[i];
        assert_false(matrix_cholesky(spread(memory, layout, spoilt, n)));
    }
}

static void factors_solves_and_products(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 7, 131};
    pool memory = {0};
    linalg_limit_threads();
    grid *layout = grid_open(&world, &memory);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_size(&memory, NULL, sizes[i]);
        check_size(&memory, layout, sizes[i]);
    }
    grid_close(layout);
    pool_free(&memory);
}

static void one_thread_unless_more_are_asked_for(void **state) {
    (void)state;
#ifdef OPENBLAS_VERSION
    openblas_set_num_threads(2);
    const int asked = openblas_get_num_threads();
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    linalg_limit_threads();
    assert_int_equal(openblas_get_num_threads(), asked);
    unsetenv("OPENBLAS_NUM_THREADS");
    unsetenv("OMP_NUM_THREADS");
    linalg_limit_threads();
    assert_int_equal(openblas_get_num_threads(), 1);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(factors_solves_and_products),
                                       cmocka_unit_test(one_thread_unless_more_are_asked_for)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
