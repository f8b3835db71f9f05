/* Prints, for the best kernel set, M and how many times sooner than BLAS linalg/lanes.h whitens a
 * block of rows, squares it, and multiplies it by a square matrix. */
#include <math.h>
#include <stdio.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "linalg/lanes.h"
#include "linalg/matrix.h"
#include "linalg/threads.h"

enum { ROWS = 192, REPEATS = 7 };
enum { TRIANGLE, GRAM, FULL, PRODUCTS };

typedef struct {
    matrix A, B, C, gram;
} operands;

static void by_lanes(int product, const operands *of) {
    if (product == TRIANGLE)
        lanes_triangular_multiply(kernels_best(), of->A, of->B, of->B);
    else if (product == GRAM)
        lanes_add_gram(kernels_best(), 1, of->B, of->gram);
    else
        lanes_multiply(kernels_best(), 1, transposed(of->A), of->B, of->C);
}

static void by_blas(int product, const operands *of) {
    if (product == TRIANGLE)
        matrix_triangular_multiply(FROM_LEFT, of->A, of->B);
    else if (product == GRAM)
        matrix_gram(1, of->B, 1, of->gram);
    else
        matrix_multiply(1, transposed(of->A), of->B, 0, of->C);
}

static double least_seconds(void (*work)(int, const operands *), int product, const operands *of) {
    const size_t calls = 1 + 1000000 / (of->A.rows * of->A.rows);
    double least = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double began = machine_seconds();
        for (size_t call = 0; call < calls; call++)
            work(product, of);
        least = fmin(least, machine_seconds() - began);
    }
    return least;
}

int main(void) {
    static const size_t sizes[] = {20, 50, 200, 400};
    linalg_limit_threads();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const size_t M = sizes[i];
        pool memory = {0};
        const operands of = {
            mat(pool_doubles(&memory, M, M), M, M), mat(pool_doubles(&memory, M, ROWS), M, ROWS),
            mat(pool_doubles(&memory, M, ROWS), M, ROWS), mat(pool_doubles(&memory, M, M), M, M)};
        if (memory.failed) {
            pool_free(&memory);
            return 1;
        }
        matrix_identity(of.A);
        for (size_t k = 0; k < M * ROWS; k++)
            of.B.at[k] = sin((double)k);
        printf("%zu", M);
        for (int product = 0; product < PRODUCTS; product++)
            printf(" %.1f",
                   least_seconds(by_blas, product, &of) / least_seconds(by_lanes, product, &of));
        printf("\n");
        pool_free(&memory);
    }
    return 0;
}
