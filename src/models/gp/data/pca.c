#include "models/gp/data/pca.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/decompose.h"
#include "models/gp/data/sparse_product.h"

enum { BLOCK = 256, SPARE_DIRECTIONS = 10, ROUNDS = 8 };

/* Gaps are filled by EM, which is slower the more there are. This share of them doubles the rounds.
 */
#define MANY_GAPS 0.25

typedef struct iteration iteration;

/* The two passes over this rank's rows, for one form of table. */
typedef struct {
    void (*find_image)(const iteration *it);               /* image = basis Y'Y / N */
    void (*find_scores)(const iteration *it, matrix next); /* scores = Y next' */
} row_passes;

struct iteration {
    const row_passes *passes;
    const problem *job;
    const comm *ranks;
    const targets *Y;
    matrix scores;       /* [rows, count]: on `components` */
    matrix components;   /* [count, D] */
    matrix basis, image; /* [width, D]: orthonormal rows, and the covariance applied to them */
    matrix small;        /* [width, width] */
    double *values, *guess;
    double *squares; /* of this rank's rows as they were filled for the image, if there are gaps */
    double *block, *projected;            /* for a dense table */
    sparse_product onto_basis, from_rows; /* for a sparse one */
};

/* The rows from `first`, with missing entries taken from the last round's components. */
static matrix load_filled(const iteration *it, size_t first) {
    const size_t D = it->basis.columns, rows = min_size(BLOCK, it->scores.rows - first);
    targets_load(it->Y, first, rows, it->block);
    if (it->Y->data->missing > 0) {
        matrix_multiply(1,
                        mat_strided(it->scores.at + first * it->scores.stride, rows,
                                    it->scores.columns, it->scores.stride),
                        it->components, 0, mat(it->guess, rows, D));
        for (size_t n = 0; n < rows; n++)
            for (size_t position = 0; position < D; position++)
                if (!targets_observed(it->Y, first + n, position))
                    it->block[n * D + position] = it->guess[n * D + position];
    }
    return mat(it->block, rows, D);
}

static void find_dense_image(const iteration *it) {
    matrix_zero(it->image);
    *it->squares = 0;
    for (size_t first = 0; first < it->scores.rows; first += BLOCK) {
        const matrix rows = load_filled(it, first),
                     projected = mat(it->projected, rows.rows, it->basis.rows);
        if (it->Y->data->missing > 0)
            *it->squares += vector_dot(rows.at, rows.at, rows.rows * rows.columns);
        matrix_multiply(1, rows, transposed(it->basis), 0, projected);
        matrix_multiply(1 / (double)it->Y->data->rows.total, transposed(projected), rows, 1,
                        it->image);
    }
}

static void find_dense_scores(const iteration *it, matrix next) {
    for (size_t first = 0; first < it->scores.rows; first += BLOCK) {
        const matrix rows = load_filled(it, first);
        matrix_multiply(1, rows, transposed(next), 0, matrix_rows(it->scores, first, rows.rows));
    }
}

static void find_sparse_image(const iteration *it) {
    sparse_product_load(&it->onto_basis, transposed(it->basis));
    sparse_cross_begin(&it->from_rows);
    for (size_t first = 0; first < it->scores.rows; first += SPARSE_BATCH) {
        const size_t rows = min_size(SPARSE_BATCH, it->scores.rows - first);
        matrix_copy_scaled(1 / (double)it->Y->data->rows.total,
                           sparse_product_rows(&it->onto_basis, first, rows),
                           matrix_rows(it->from_rows.by_row, 0, rows));
        sparse_cross_add(&it->from_rows, first, rows);
    }
    matrix_transpose(sparse_cross_finish(&it->from_rows), it->image);
}

/* The product has the basis's width, so `next` takes the place of the basis's first rows. */
static void find_sparse_scores(const iteration *it, matrix next) {
    matrix_copy(next, matrix_rows(it->basis, 0, next.rows));
    sparse_product_load(&it->onto_basis, transposed(it->basis));
    for (size_t first = 0; first < it->scores.rows; first += SPARSE_BATCH) {
        const size_t rows = min_size(SPARSE_BATCH, it->scores.rows - first);
        const matrix product = sparse_product_rows(&it->onto_basis, first, rows);
        matrix_copy(mat_strided(product.at, rows, next.rows, product.stride),
                    matrix_rows(it->scores, first, rows));
    }
}

static const row_passes DENSE = {find_dense_image, find_dense_scores},
                        SPARSE = {find_sparse_image, find_sparse_scores};

/* Rayleigh and Ritz's estimates, into `next`. Each is turned to agree with a fixed random vector,
 * since LAPACK's signs depend on rounding. */
static bool find_components(const iteration *it, matrix next) {
    matrix_multiply(1, it->image, transposed(it->basis), 0, it->small);
    const bool found = matrix_eigen(it->small, it->values);
    matrix_multiply(1, mat(it->small.at, next.rows, it->small.columns), it->basis, 0, next);
    for (size_t d = 0; d < next.columns; d++)
        it->guess[d] = random_uniform(0, STREAM_DIRECTIONS, it->Y->order[d], UINT64_MAX);
    for (size_t k = 0; k < next.rows; k++) {
        const matrix row = mat(next.at + k * next.columns, 1, next.columns);
        matrix_scale(vector_dot(row.at, it->guess, row.columns) < 0 ? -1 : 1, row);
    }
    comm_broadcast(it->ranks, next.at, next.rows * next.columns * sizeof(double));
    return found;
}

/* The factor on the eigenvalues. Filled entries vary less than observed ones, and with nearly as
 * many components as columns they stay at 0. So each eigenvalue takes its share of the filled
 * table's variance from the observed variance. `observed` is this rank's sum of squares with no
 * fills. */
static double find_inflation(const iteration *it, double observed, double missing_share) {
    double squares[] = {observed, *it->squares};
    comm_sum(it->ranks, squares, COUNT_OF(squares));
    return squares[1] > 0 ? squares[0] / (1 - missing_share) / squares[1] : 1;
}

static bool iterate(const iteration *it, matrix next, double *inflation) {
    const size_t D = it->basis.columns, width = it->basis.rows;
    const bool gaps = it->Y->data->missing > 0;
    const double missing =
        (double)it->Y->data->missing / ((double)it->Y->data->rows.total * (double)D);
    const int rounds =
        width == D && !gaps ? 1 : ROUNDS + (int)ceil(ROUNDS * fmin(1, missing / MANY_GAPS));
    bool sound = true;
    double observed = 0;
    for (size_t i = 0; i < width * D; i++)
        it->image.at[i] = random_normal(0, STREAM_DIRECTIONS, it->Y->order[i % D], i / D);
    matrix_zero(it->scores);
    for (int round = 1; round <= rounds; round++) {
        if (problem_gives_up(it->job))
            return false;
        matrix_copy(it->image, it->basis);
        sound &= matrix_orthonormalize_rows(it->basis);
        comm_broadcast(it->ranks, it->basis.at, width * D * sizeof(double));
        it->passes->find_image(it);
        observed = round == 1 ? *it->squares : observed;
        comm_sum(it->ranks, it->image.at, width * D);
        if (round == rounds || (gaps && round > 3)) {
            sound &= find_components(it, next);
            it->passes->find_scores(it, next);
            matrix_copy(next, it->components);
        }
    }
    if (gaps)
        *inflation = find_inflation(it, observed, missing);
    return sound;
}

double pca_bytes(const table *data, size_t count) {
    const size_t width = count + SPARE_DIRECTIONS, block_rows = min_size(BLOCK, data->rows.count);
    const double of_passes = table_is_sparse(data)
                                 ? sparse_product_bytes(data->columns, width, SPARSE_BATCH)
                                 : 8 * (double)block_rows * (double)data->columns;
    return 2 * (8 * (double)(count + width) * (double)data->columns + of_passes);
}

static void choose_passes(iteration *it, const kernel_set *simd, pool *memory) {
    const size_t D = it->basis.columns, width = it->basis.rows;
    if (table_is_sparse(it->Y->data)) {
        it->passes = &SPARSE;
        it->guess = pool_doubles(memory, 1, D);
        it->onto_basis = sparse_product_create(it->Y, simd, width, SPARSE_BATCH, memory);
        it->from_rows = sparse_product_create(it->Y, simd, width, SPARSE_BATCH, memory);
        return;
    }
    const size_t block_rows = max_size(1, min_size(BLOCK, it->scores.rows));
    it->passes = &DENSE;
    it->block = pool_doubles(memory, block_rows, D);
    it->guess = pool_doubles(memory, block_rows, D);
    it->projected = pool_doubles(memory, block_rows, width);
}

status pca_find(const problem *job, const targets *Y, size_t count, double *scores, size_t stride,
                double *eigenvalues, double *components, failure *error) {
    const size_t D = Y->data->columns, rows = Y->data->rows.count,
                 width = min_size(D, count + SPARE_DIRECTIONS);
    const comm *ranks = job->ranks;
    const kernel_set *simd;
    TRY(comm_agree(ranks, kernels_choose(job->settings->simd, &simd, error), error));
    pool memory = {0};
    iteration it = {.job = job,
                    .ranks = ranks,
                    .Y = Y,
                    .scores = mat_strided(scores, rows, count, stride),
                    .components = mat(pool_doubles(&memory, count, D), count, D),
                    .basis = mat(pool_doubles(&memory, width, D), width, D),
                    .image = mat(pool_doubles(&memory, width, D), width, D),
                    .small = mat(pool_doubles(&memory, width, width), width, width),
                    .values = pool_doubles(&memory, width, 1),
                    .squares = pool_doubles(&memory, 1, 1)};
    choose_passes(&it, simd, &memory);
    const matrix next = mat(pool_doubles(&memory, count, D), count, D);
    double inflation = 1;
    status result = comm_check_pool(ranks, &memory, error);
    if (result == STATUS_OK)
        result = comm_agree(ranks,
                            iterate(&it, next, &inflation)
                                ? STATUS_OK
                                : BREAK_DOWN(error, "the principal components could not be found"),
                            error);
    for (size_t k = 0; k < count && result == STATUS_OK; k++) {
        eigenvalues[k] = it.values[k] > 1e-12 * it.values[0] ? it.values[k] : 0;
        const double factor = eigenvalues[k] > 0 ? 1 / sqrt(eigenvalues[k]) : 0;
        for (size_t n = 0; n < rows; n++)
            scores[n * stride + k] *= factor;
        eigenvalues[k] *= inflation;
    }
    if (components && result == STATUS_OK)
        matrix_copy(it.components, mat(components, count, D));
    pool_free(&memory);
    return result;
}
