/* The strongest direction in a sample of rows, to hold against what noise would give. */
#pragma once

#include "base/numbers.h"
#include "comm/comm.h"
#include "linalg/matrix.h"

/* The largest eigenvalue of X'X, where each rank has some `rows` of X. It is found from below, by
 * the power method. `direction` [columns] and `scores` [rows] are scratch. Collective. */
double leading_squares(const comm *ranks, matrix rows, double *direction, double *scores);

/* Where that lies for independent entries of variance 1: the edge of Marchenko and Pastur's law. */
static inline double leading_edge(double rows, double columns) {
    return square(sqrt(rows) + sqrt(columns));
}
