/* The products of linalg/lanes.h on every kernel set, against sums in extended precision. The
 * shapes leave every remainder of the kernels' blocking, and a few go in parts or to BLAS. */
#include "linalg/lanes.h"
#include "linalg/matrix.h"
#include "support.h"

enum { CASES = 60, LARGE = 403 };

typedef struct {
    const kernel_set *simd;
    uint64_t seed;
    size_t rows, terms, columns, stride;
    pool memory;
} fixture;

static matrix random_matrix(fixture *it, size_t rows, size_t columns, size_t stride) {
    return mat_strided(draw(&it->memory, it->seed++, rows * stride + 1, -1, 1), rows, columns,
                       stride);
}

static matrix copy_of(fixture *it, matrix A) {
    const matrix B = random_matrix(it, A.rows, A.columns, A.stride);
    matrix_copy(A, B);
    return B;
}

static matrix zeros(fixture *it) {
    return mat(pool_doubles(&it->memory, it->rows, it->columns), it->rows, it->columns);
}

static double entry(matrix A, size_t i, size_t j) {
    return A.at ? A.at[A.transposed ? j * A.stride + i : i * A.stride + j] : NAN;
}

/* got = alpha A B + before. With `is_lower`, the rest of `got` is as before. */
static void check_product(double alpha, matrix A, matrix B, matrix before, bool is_lower,
                          matrix got) {
    const size_t terms = A.transposed ? A.rows : A.columns;
    for (size_t i = 0; i < got.rows; i++)
        for (size_t j = 0; j < got.columns; j++) {
            long double sum = entry(before, i, j);
            for (size_t k = 0; k < terms && !(is_lower && j > i); k++)
                sum += (long double)alpha * entry(A, i, k) * entry(B, k, j);
            assert_near(entry(got, i, j), sum, 1e-15 * (double)(1 + terms));
        }
}

static void check_full(fixture *it, bool is_transposed) {
    const matrix A = is_transposed
                         ? transposed(random_matrix(it, it->terms, it->rows, it->rows + 1))
                         : random_matrix(it, it->rows, it->terms, it->terms + 1),
                 B = random_matrix(it, it->terms, it->columns, it->stride),
                 C = mat_strided(poison(&it->memory, it->rows * it->stride), it->rows, it->columns,
                                 it->stride);
    lanes_multiply(it->simd, -2, A, B, C);
    check_product(-2, A, B, zeros(it), false, C);
    const matrix before = copy_of(it, C);
    lanes_add_product(it->simd, 0.5, A, B, C);
    check_product(0.5, A, B, before, false, C);
}

static void check_triangle(fixture *it, bool is_transposed) {
    matrix L = random_matrix(it, it->rows, it->rows, it->rows + 2);
    for (size_t i = 0; i < L.rows; i++)
        matrix_zero(mat(L.at + i * (L.stride + 1) + 1, 1, L.rows - 1 - i));
    L.transposed = is_transposed;
    const matrix B = random_matrix(it, it->rows, it->columns, it->stride),
                 apart = random_matrix(it, it->rows, it->columns, it->stride),
                 in_place = copy_of(it, B);
    lanes_triangular_multiply(it->simd, L, B, apart);
    lanes_triangular_multiply(it->simd, L, in_place, in_place);
    check_product(1, L, B, zeros(it), false, apart);
    check_product(1, L, B, zeros(it), false, in_place);
}

/* These need no spare room. */
static void check_dots(fixture *it) {
    const matrix A = random_matrix(it, it->rows, it->columns, it->columns),
                 B = random_matrix(it, it->terms, it->columns, it->columns + 1),
                 C = random_matrix(it, it->rows, it->terms, it->terms + 1), before = copy_of(it, C),
                 gram = random_matrix(it, it->rows, it->rows, it->rows),
                 gram_before = copy_of(it, gram);
    lanes_add_dots(it->simd, A, B, C);
    check_product(1, A, transposed(B), before, false, C);
    lanes_add_gram(it->simd, 0.5, A, gram);
    check_product(0.5, A, transposed(A), gram_before, true, gram);
}

static void any_shape_on_every_set(void **state) {
    (void)state;
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t k = 0; k < CASES; k++) {
            fixture it = {kernels_available(set), .seed = 100 * k,
                          .rows = k == 1 || k == 2 ? LARGE : 1 + k % 11,
                          .terms = k >= 2 && k <= 4 ? LARGE : k % 7, .columns = 1 + 5 * k % 71};
            it.stride = round_up(it.columns, k % 2 ? CACHE_LINE : it.simd->tile);
            check_full(&it, k % 4 < 2);
            check_triangle(&it, false);
            check_triangle(&it, true);
            check_dots(&it);
            pool_free(&it.memory);
        }
}

static void exponentials_on_every_set(void **state) {
    (void)state;
    enum { COUNT = 96 };
    for (size_t set = 0; kernels_available(set); set++) {
        double values[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            values[i] = 3 - 1.3 * (double)i;
        kernels_available(set)->exponentials(values, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(values[i] / exp(fmax(-110, 3 - 1.3 * (double)i)), 1, 1e-13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_shape_on_every_set),
                                       cmocka_unit_test(exponentials_on_every_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
