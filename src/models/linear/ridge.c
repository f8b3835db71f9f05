#include "models/linear/ridge.h"

#include "base/numbers.h"
#include "linalg/decompose.h"

enum { PENALTIES = 57, PENALTIES_A_DECADE = 4 };
#define GREATEST_PENALTY 1e4 /* over the largest eigenvalue */
#define LEAST_FREEDOM 0.1    /* of the rows: nearer to interpolation the criterion is erratic */

/* `values` are the eigenvalues of X'X, and `squares` those of X'Y along each eigenvector. */
static double choose_penalty(const recordings *data, const double *values, const double *squares,
                             size_t count) {
    const double total = vector_sum(data->y.squares, data->units);
    const double greatest = GREATEST_PENALTY * (values[0] > 0 ? values[0] : 1);
    double best = INFINITY, chosen = greatest;
    for (int step = 0; step < PENALTIES; step++) {
        const double penalty = greatest * pow(10, -(double)step / PENALTIES_A_DECADE);
        double left = total, freedom = data->rows - 1;
        for (size_t k = 0; k < count; k++) {
            left -= squares[k] * (values[k] + 2 * penalty) / square(values[k] + penalty);
            freedom -= values[k] / (values[k] + penalty);
        }
        if (freedom > LEAST_FREEDOM * data->rows && left / square(freedom) < best) {
            best = left / square(freedom);
            chosen = penalty;
        }
    }
    return chosen;
}

/* With T the training inputs, this is X (T'T + penalty)^-1 T'Y or X T'(T T' + penalty)^-1 Y. */
bool ridge_predict(const recordings *data, matrix X, pool *memory, matrix predicted) {
    const matrix T = data->inputs;
    const bool by_rows = T.rows < T.columns;
    const size_t m = data->units, r = min_size(T.rows, m);
    const matrix axes = mat(pool_doubles(memory, r, r), r, r);
    const matrix turned = mat(pool_doubles(memory, r, m), r, m);
    const matrix between = mat(pool_doubles(memory, r, m), r, m);
    const matrix products = mat(pool_doubles(memory, X.rows, r), X.rows, r);
    double *values = pool_doubles(memory, r, 1), *squares = pool_doubles(memory, r, 1);
    if (memory->failed)
        return false;
    matrix_gram(1, by_rows ? T : transposed(T), 0, axes);
    if (!matrix_eigen(axes, values))
        return false;
    if (!by_rows)
        matrix_multiply(1, transposed(T), data->outputs, 0, between);
    matrix_multiply(1, axes, by_rows ? data->outputs : between, 0, turned);
    for (size_t k = 0; k < r; k++) {
        values[k] = fmax(values[k], 0);
        squares[k] =
            (by_rows ? values[k] : 1) * vector_dot(turned.at + k * m, turned.at + k * m, m);
    }
    const double penalty = choose_penalty(data, values, squares, r);
    for (size_t k = 0; k < r; k++)
        matrix_scale(1 / (values[k] + penalty), matrix_rows(turned, k, 1));
    matrix_multiply(1, transposed(axes), turned, 0, between);
    if (by_rows)
        matrix_multiply(1, X, transposed(T), 0, products);
    matrix_multiply(1, by_rows ? products : X, between, 0, predicted);
    return true;
}
