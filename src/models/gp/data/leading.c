#include "models/gp/data/leading.h"

#include "base/random.h"

enum { POWER_STEPS = 12 };

double leading_squares(const comm *ranks, matrix rows, double *direction, double *scores) {
    const size_t D = rows.columns;
    const matrix along = mat(direction, D, 1), projected = mat(scores, rows.rows, 1);
    double squares = 0;
    for (size_t d = 0; d < D; d++)
        direction[d] = random_normal(0, STREAM_DIRECTIONS, d, 0);
    for (int step = 0; step < POWER_STEPS && (step == 0 || squares > 0); step++) {
        matrix_multiply(1 / sqrt(vector_dot(direction, direction, D)), rows, along, 0, projected);
        matrix_zero(along);
        matrix_multiply(1, transposed(rows), projected, 1, along);
        comm_sum(ranks, direction, D);
        squares = sqrt(vector_dot(direction, direction, D));
    }
    return squares;
}
