/* A sheet's curvature can have more variance than its narrowest direction. PCA then folds the
 * sheet, and the fit rarely recovers. Directions along the sheet are told apart by being slow: for
 * their variance, they change least between neighbouring rows. */
#include "models/gp/fitting/start/embedding.h"

#include <string.h>

#include "base/nearest.h"
#include "linalg/decompose.h"
#include "models/gp/data/pca.h"
#include "models/gp/data/sampling.h"

enum { SPARE_COMPONENTS = 10, MOST_ROWS = 1000, NEIGHBOURS = 5 };

/* Slow directions can also be those between clusters, which lose what lies within each. They are
 * kept only if their neighbours are at most this much further apart than PCA's. */
#define MOST_SCATTER 1.25

typedef struct {
    matrix sample;         /* [n, P]: unit-variance scores */
    double *eigenvalues;   /* [P] */
    matrix points;         /* [n, P] of scratch */
    matrix scatter;        /* [P, P] */
    matrix mix, turn;      /* [Q, P]: the new scores in terms of the old; [Q, Q] */
    double *values, *step; /* [P] each */
} selection;

static nearest find_neighbours(matrix points, size_t row) {
    nearest found = {.wanted = NEIGHBOURS};
    const double *here = points.at + row * points.stride;
    for (size_t other = 0; other < points.rows; other++) {
        double distance = other == row ? INFINITY : 0;
        for (size_t k = 0; k < points.columns; k++)
            distance += square(here[k] - points.at[other * points.stride + k]);
        nearest_offer(&found, other, distance);
    }
    return found;
}

/* Sets `scatter` to that of the sample between rows that are neighbours in the first `dims` columns
 * of `unit`, scaled by `variances`. Gives its trace in the data's units. */
static double scatter_between_neighbours(const selection *it, matrix unit, const double *variances,
                                         size_t dims) {
    const size_t P = it->sample.columns;
    const matrix points = mat_strided(it->points.at, unit.rows, dims, P);
    for (size_t n = 0; n < unit.rows; n++)
        for (size_t k = 0; k < dims; k++)
            points.at[n * P + k] = unit.at[n * P + k] * sqrt(variances[k]);
    matrix_zero(it->scatter);
    for (size_t n = 0; n < unit.rows; n++) {
        const nearest found = find_neighbours(points, n);
        for (size_t i = 0; i < NEIGHBOURS; i++) {
            memcpy(it->step, it->sample.at + n * P, P * sizeof(double));
            vector_add(-1, it->sample.at + found.index[i] * P, P, it->step);
            matrix_gram(1, mat(it->step, P, 1), 1, it->scatter);
        }
    }
    double trace = 0;
    for (size_t k = 0; k < P; k++)
        trace += it->scatter.at[k * (P + 1)] * it->eigenvalues[k];
    return trace;
}

/* Sets `mix` to the principal axes of the slowest subspace, and `values` to their variances. Each
 * is turned to have a positive sum, since LAPACK's signs depend on rounding. */
static bool find_slowest(const selection *it) {
    const size_t P = it->sample.columns, Q = it->mix.rows;
    scatter_between_neighbours(it, it->sample, it->eigenvalues, P);
    if (!matrix_eigen(it->scatter, it->values))
        return false;
    const matrix slowest = matrix_rows(it->scatter, P - Q, Q);
    for (size_t q = 0; q < Q; q++)
        for (size_t k = 0; k < P; k++)
            it->mix.at[q * P + k] = slowest.at[q * P + k] * it->eigenvalues[k];
    matrix_multiply(1, it->mix, transposed(slowest), 0, it->turn);
    if (!matrix_eigen(it->turn, it->values))
        return false;
    matrix_multiply(1, it->turn, slowest, 0, it->mix);
    for (size_t q = 0; q < Q; q++) {
        const matrix axis = matrix_rows(it->mix, q, 1);
        matrix_scale(vector_sum(axis.at, P) < 0 ? -1 : 1, axis);
    }
    return true;
}

static bool prefers_slowest(const selection *it) {
    const size_t Q = it->mix.rows;
    if (it->eigenvalues[it->sample.columns - 1] == 0 || !find_slowest(it))
        return false;
    const double of_pca = scatter_between_neighbours(it, it->sample, it->eigenvalues, Q);
    const matrix slow = mat_strided(it->points.at, it->points.rows, Q, it->points.stride);
    matrix_multiply(1, it->sample, transposed(it->mix), 0, slow);
    return scatter_between_neighbours(it, slow, it->values, Q) < MOST_SCATTER * of_pca;
}

static status select_among(const problem *job, const targets *Y, size_t P, matrix scores,
                           double *variances, pool *memory, failure *error) {
    const size_t Q = scores.columns, n = min_size(MOST_ROWS, Y->data->rows.total);
    const matrix all = mat(pool_doubles(memory, scores.rows, P), scores.rows, P);
    const selection it = {.sample = mat(pool_doubles(memory, n, P), n, P),
                          .eigenvalues = pool_doubles(memory, P, 1),
                          .points = mat(pool_doubles(memory, n, P), n, P),
                          .scatter = mat(pool_doubles(memory, P, P), P, P),
                          .mix = mat(pool_doubles(memory, Q, P), Q, P),
                          .turn = mat(pool_doubles(memory, Q, Q), Q, Q),
                          .values = pool_doubles(memory, P, 1),
                          .step = pool_doubles(memory, P, 1)};
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(pca_find(job, Y, P, all.at, P, it.eigenvalues, NULL, error));
    sampling_take_rows(job, all.at, P, P, n, it.sample.at);
    if (comm_is_root(job->ranks) && !prefers_slowest(&it)) {
        matrix_identity(it.mix);
        memcpy(it.values, it.eigenvalues, Q * sizeof(double));
    }
    comm_broadcast(job->ranks, it.mix.at, Q * P * sizeof(double));
    comm_broadcast(job->ranks, it.values, Q * sizeof(double));
    matrix_multiply(1, all, transposed(it.mix), 0, scores);
    memcpy(variances, it.values, Q * sizeof(double));
    return STATUS_OK;
}

/* A choice needs components to spare and rows to judge by. With gaps, the spare components would
 * mostly describe what was filled in. */
status embedding_find(const problem *job, const targets *Y, size_t count, double *scores,
                      size_t stride, double *variances, failure *error) {
    const table *data = Y->data;
    const size_t P = min_size(data->columns, count + SPARE_COMPONENTS);
    if (P < 2 * count || data->rows.total < 5 * P || data->missing > 0)
        return pca_find(job, Y, count, scores, stride, variances, NULL, error);
    pool memory = {0};
    const status result = select_among(
        job, Y, P, mat_strided(scores, data->rows.count, count, stride), variances, &memory, error);
    pool_free(&memory);
    return result;
}

double embedding_bytes(const table *data, size_t count) {
    const size_t P = min_size(data->columns, count + SPARE_COMPONENTS);
    return pca_bytes(data, P) + 8 * (double)P * (double)(data->rows.count + (size_t)2 * MOST_ROWS);
}
