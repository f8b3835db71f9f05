#include "models/gp/covariance/pairs.h"

#include <string.h>

#include "kernels/kernels.h"

void pairs_unpack(const double *pairs, matrix square) {
    for (size_t m = 0; m < square.rows; m++)
        memcpy(square.at + m * square.stride, pairs + pair_count(m), (m + 1) * sizeof *pairs);
    matrix_mirror(square);
}

void pairs_pack_gradient(matrix square, size_t stride, double *pairs) {
    for (size_t m = 0; m < square.rows; m++) {
        double *row = pairs + pair_count(m) * stride;
        for (size_t other = 0; other < m; other++)
            row[other * stride] =
                square.at[m * square.stride + other] + square.at[other * square.stride + m];
        row[m * stride] = square.at[m * square.stride + m];
    }
}
