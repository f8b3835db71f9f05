#include "models/gp/data/covering.h"

#include "base/numbers.h"
#include "models/gp/data/sampling.h"

enum { MOST_CANDIDATES = 1 << 15, MOST_FURTHEST = 128 };

/* Lowers each candidate's `distance` to that from `point`, and gives the one that is then furthest.
 */
static size_t cover(matrix candidates, const double *weights, const double *point,
                    double *distance) {
    size_t furthest = 0;
    for (size_t n = 0; n < candidates.rows; n++) {
        double from_point = 0;
        for (size_t q = 0; q < candidates.columns; q++)
            from_point += weights[q] * square(candidates.at[n * candidates.stride + q] - point[q]);
        distance[n] = from_point < distance[n] ? from_point : distance[n];
        furthest = distance[n] > distance[furthest] ? n : furthest;
    }
    return furthest;
}

static void take_furthest(matrix candidates, const double *weights, double *distance,
                          matrix chosen) {
    for (size_t n = 0; n < candidates.rows; n++)
        distance[n] = INFINITY;
    for (size_t i = 0, next = 0; i < chosen.rows; i++) {
        matrix_copy(matrix_rows(candidates, next, 1), matrix_rows(chosen, i, 1));
        next = cover(candidates, weights, matrix_rows(chosen, i, 1).at, distance);
    }
}

status covering_take_rows(const problem *job, matrix points, const double *weights, matrix chosen,
                          failure *error) {
    const size_t Q = points.columns, total = problem_data(job)->rows.total,
                 furthest = chosen.rows < total ? min_size(MOST_FURTHEST, chosen.rows / 4) : 0,
                 count = furthest > 0 ? min_size(MOST_CANDIDATES, total) : 0;
    sampling_take_rows(job, points.at, points.stride, Q, chosen.rows - furthest, chosen.at);
    if (furthest == 0)
        return STATUS_OK;
    pool memory = {0};
    double *candidates = pool_doubles(&memory, count, Q),
           *distance = pool_doubles(&memory, count, 1);
    const status result = comm_check_pool(job->ranks, &memory, error);
    if (result == STATUS_OK) {
        const matrix last = matrix_rows(chosen, chosen.rows - furthest, furthest);
        sampling_take_rows(job, points.at, points.stride, Q, count, candidates);
        if (comm_is_root(job->ranks))
            take_furthest(mat(candidates, count, Q), weights, distance, last);
        comm_broadcast(job->ranks, last.at, furthest * Q * sizeof(double));
    }
    pool_free(&memory);
    return result;
}
