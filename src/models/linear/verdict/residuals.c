#include "models/linear/verdict/residuals.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"

enum { RESIDUAL_BLOCK = 256 };
#define MOST_AUTOCORRELATION 0.99
#define RIDGE 1e-11         /* on the inputs' correlations, so that equal inputs can be factored */
#define LEAST_RESIDUAL 1e-9 /* of an output's variance: less may be the ridge's, or rounding */
#define LEAST_SPREAD 1e-14  /* of a column's mean: less is rounding */
#define LEAST_ROW_FREEDOM 1e-6 /* a row with less is fitted exactly */

residuals residuals_create(const problem *job, pool *memory) {
    const size_t m = problem_data(job)->columns;
    return (residuals){.mean = pool_doubles(memory, 2, m),
                       .scale = pool_doubles(memory, 2, m),
                       .gram = pool_doubles(memory, 2 * m, 2 * m),
                       .correlations = pool_doubles(memory, 2 * m, 2 * m),
                       .block = pool_doubles(memory, RESIDUAL_BLOCK, 2 * m),
                       .spare = pool_doubles(memory, m, m),
                       .edges = pool_doubles(memory, 2 * (size_t)job->ranks->size, m + 1),
                       .weight = pool_doubles(memory, m, 1),
                       .leading = pool_doubles(memory, m, 1)};
}

/* The next rows in use from local row `*next` on, centred and scaled. `indices` gets their indices.
 * There are none after the last, or once the job is to stop. */
static matrix load_block(const residuals *self, const test_data *from, size_t *next,
                         size_t indices[RESIDUAL_BLOCK]) {
    const table *X = problem_inputs(from->job), *Y = problem_data(from->job);
    const size_t m = from->units, end = problem_tick(from->job, 0) ? 0 : Y->rows.count;
    size_t count = 0;
    for (; *next < end && count < RESIDUAL_BLOCK; ++*next) {
        if (!from->uses_row[*next])
            continue;
        const double *x = X->values + *next * m, *y = Y->values + *next * m;
        double *to = self->block + count * 2 * m;
        for (size_t i = 0; i < m; i++) {
            to[i] = (x[i] - self->mean[i]) * self->scale[i];
            to[m + i] = (y[i] - self->mean[m + i]) * self->scale[m + i];
        }
        indices[count++] = *next;
    }
    return mat(self->block, count, 2 * m);
}

/* The second pass corrects the rounding of the first. */
static void find_means(residuals *self, const test_data *from) {
    const size_t width = 2 * from->units;
    size_t indices[RESIDUAL_BLOCK];
    for (size_t i = 0; i < width; i++) {
        self->mean[i] = 0;
        self->scale[i] = 1;
    }
    for (int pass = 0; pass < 2; pass++) {
        double *sums = memset(self->gram, 0, width * sizeof *sums);
        matrix block;
        for (size_t next = 0; (block = load_block(self, from, &next, indices)).rows > 0;)
            for (size_t row = 0; row < block.rows; row++)
                vector_add(1, block.at + row * width, width, sums);
        comm_sum(from->job->ranks, sums, width);
        vector_add(1 / (double)from->rows, sums, width, self->mean);
    }
}

/* The lower triangle of the columns' correlations. A constant column gets a scale of 0. */
static void find_gram(residuals *self, const test_data *from, matrix G) {
    size_t indices[RESIDUAL_BLOCK];
    matrix block;
    matrix_zero(G);
    for (size_t next = 0; (block = load_block(self, from, &next, indices)).rows > 0;)
        matrix_gram(1, transposed(block), 1, G);
    for (size_t first = 0; first < G.rows; first += RESIDUAL_BLOCK) /* MPI copies what it sums */
        comm_sum(from->job->ranks, G.at + first * G.stride,
                 min_size(RESIDUAL_BLOCK, G.rows - first) * G.stride);
    for (size_t i = 0; i < G.rows; i++) {
        const double length = sqrt(G.at[i * G.stride + i]);
        const bool varies = length > LEAST_SPREAD * sqrt((double)from->rows) * fabs(self->mean[i]);
        self->scale[i] = varies ? 1 / length : 0;
        for (size_t j = 0; j <= i; j++)
            G.at[i * G.stride + j] *= self->scale[i] * self->scale[j];
    }
}

static matrix gram_block(const residuals *self, size_t m, size_t down, size_t across) {
    return mat_strided(self->gram + (down * 2 * m + across) * m, m, m, 2 * m);
}

/* From the residuals' products S to their correlations R. */
static void correlate(residuals *self, const test_data *from, matrix S, matrix R) {
    double squares = 0;
    self->units = 0;
    for (size_t i = 0; i < S.rows; i++) {
        const double left = S.at[i * S.stride + i];
        const bool counts = left > LEAST_RESIDUAL && !from->is_constant[i] && !from->repeats[i];
        self->weight[i] = counts ? 1 / sqrt(left) : 0;
        self->units += counts;
        for (size_t j = 0; j <= i; j++) {
            R.at[i * R.stride + j] = S.at[i * S.stride + j] * self->weight[i] * self->weight[j];
            squares += j < i ? 2 * square(R.at[i * R.stride + j]) : 0;
        }
    }
    const double units = (double)self->units;
    self->mean_square_correlation = units > 1 ? squares / (units * (units - 1)) : 0;
}

/* Local. */
static bool regress(residuals *self, const test_data *from) {
    const size_t m = from->units;
    const matrix L = gram_block(self, m, 0, 0), C = gram_block(self, m, 1, 0);
    const matrix S = gram_block(self, m, 1, 1), R = mat(self->spare, m, m);
    matrix_add_to_diagonal(RIDGE, L);
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_solve(FROM_RIGHT, transposed(L), C);
    matrix_gram(-1, C, 1, S);
    correlate(self, from, S, R);
    return matrix_leading_eigen(R, &self->top, self->leading);
}

status residuals_regress(residuals *self, const test_data *from, failure *error) {
    const comm *ranks = from->job->ranks;
    const size_t m = from->units;
    find_means(self, from);
    find_gram(self, from, mat(self->gram, 2 * m, 2 * m));
    TRY(verdict_check_stop(from->job, error));
    matrix_copy(mat(self->gram, 2 * m, 2 * m), mat(self->correlations, 2 * m, 2 * m));
    const bool done = regress(self, from);
    TRY(comm_agree(ranks, done ? STATUS_OK : BREAK_DOWN(error, "the verdict's regression failed"),
                   error));
    comm_broadcast(ranks, &self->units, sizeof self->units);
    comm_broadcast(ranks, self->leading, m * sizeof *self->leading); /* its sign is arbitrary */
    return STATUS_OK;
}

enum {
    SUM_FREEDOM,
    SUM_SQUARED_FREEDOM,
    SUM_PAIRS,
    SUM_REST_PAIRS,
    SUM_REST,
    SUM_NEIGHBOURS,
    SUMS
};

/* A rank's first or last u - (u.v) v, followed by a 1 if it has one. */
static double *edge_of(const residuals *self, size_t m, int rank, bool last) {
    return self->edges + (2 * (size_t)rank + last) * (m + 1);
}

/* Of u_i^2 u_j^2 over all i other than j. */
static double sum_pairs(const double *u, size_t m) {
    double squares = 0, fourths = 0;
    for (size_t i = 0; i < m; i++) {
        squares += square(u[i]);
        fourths += square(square(u[i]));
    }
    return square(squares) - fourths;
}

/* Of C_ii C_jj + 2 C_ij^2 over all i other than j, where C = U'U - top v v'. */
static double gaussian_pairs(const residuals *self, size_t m, double top) {
    const double units = (double)self->units;
    double diagonal = 0;
    for (size_t i = 0; i < m; i++)
        diagonal += self->weight[i] > 0 ? square(1 - top * square(self->leading[i])) : 0;
    const double all = units + units * (units - 1) * self->mean_square_correlation - square(top);
    return square(units - top) + 2 * all - 3 * diagonal + LEAST_RESIDUAL;
}

/* `white` is L^-1 x, and u the residual before its scaling, which is used up. */
static void add_row(residuals *self, const test_data *from, global_row row, const double *white,
                    double *u, double sums[SUMS]) {
    const size_t m = from->units;
    const double freedom = 1 - 1 / (double)from->rows - vector_dot(white, white, m);
    for (size_t i = 0; i < m; i++)
        u[i] *= self->weight[i];
    const double score = vector_dot(u, self->leading, m);
    const double share = freedom > LEAST_ROW_FREEDOM ? square(score) / (freedom * self->top) : 0;
    if (share > self->influence) {
        self->influence = share;
        self->most_influential = row;
    }
    sums[SUM_FREEDOM] += freedom;
    sums[SUM_SQUARED_FREEDOM] += square(freedom);
    sums[SUM_PAIRS] += sum_pairs(u, m);

    double *first = edge_of(self, m, from->job->ranks->rank, false);
    double *last = edge_of(self, m, from->job->ranks->rank, true);
    vector_add(-score, self->leading, m, u);
    sums[SUM_REST_PAIRS] += sum_pairs(u, m);
    sums[SUM_REST] += vector_dot(u, u, m);
    sums[SUM_NEIGHBOURS] += vector_dot(u, last, m);
    memcpy(last, u, m * sizeof *u);
    last[m] = 1;
    if (first[m] == 0)
        memcpy(first, last, (m + 1) * sizeof *first);
}

/* The products of neighbouring rows that lie on different ranks. Collective. */
static double sum_across_edges(const residuals *self, const comm *ranks, size_t m) {
    comm_sum(ranks, self->edges, 2 * (size_t)ranks->size * (m + 1));
    double sum = 0;
    for (int rank = 1, before = 0; rank < ranks->size; rank++) {
        sum += vector_dot(edge_of(self, m, before, true), edge_of(self, m, rank, false), m);
        before = edge_of(self, m, rank, true)[m] != 0 ? rank : before;
    }
    return sum;
}

static void agree_on_most_influential(residuals *self, const comm *ranks) {
    const double mine = self->influence;
    comm_max(ranks, &self->influence, 1);
    self->most_influential =
        comm_least(ranks, mine == self->influence ? self->most_influential : NO_ROW);
}

status residuals_survey(residuals *self, const test_data *from, failure *error) {
    const comm *ranks = from->job->ranks;
    const size_t m = from->units;
    const global_row first = problem_data(from->job)->rows.first;
    size_t indices[RESIDUAL_BLOCK];
    double sums[SUMS] = {0};
    matrix block;
    self->influence = 0;
    self->most_influential = NO_ROW;
    matrix_zero(mat(self->edges, 2 * (size_t)ranks->size, m + 1));
    for (size_t next = 0; (block = load_block(self, from, &next, indices)).rows > 0;) {
        const matrix X = mat_strided(block.at, block.rows, m, 2 * m);
        const matrix Y = mat_strided(block.at + m, block.rows, m, 2 * m);
        matrix_triangular_solve(FROM_RIGHT, transposed(gram_block(self, m, 0, 0)), X);
        matrix_multiply(-1, X, transposed(gram_block(self, m, 1, 0)), 1, Y);
        for (size_t row = 0; row < block.rows; row++)
            add_row(self, from, first + indices[row], X.at + row * X.stride, Y.at + row * Y.stride,
                    sums);
    }
    TRY(verdict_check_stop(from->job, error));
    comm_sum(ranks, sums, SUMS);
    sums[SUM_NEIGHBOURS] += sum_across_edges(self, ranks, m);
    agree_on_most_influential(self, ranks);

    /* For Gaussian rows with the freedoms f, each such term comes sum f^2 / (nu (nu + 2)) times. */
    const double nu = sums[SUM_FREEDOM], scale = nu * (nu + 2) / sums[SUM_SQUARED_FREEDOM];
    self->freedom = nu;
    self->kurtosis_ratio = scale * sums[SUM_PAIRS] / gaussian_pairs(self, m, 0);
    self->rest_kurtosis_ratio = scale * sums[SUM_REST_PAIRS] / gaussian_pairs(self, m, self->top);
    self->autocorrelation = sums[SUM_NEIGHBOURS] / (sums[SUM_REST] + LEAST_RESIDUAL);
    return STATUS_OK;
}

/* Rows that differ in noise, or resemble their neighbours, make chance correlations larger, as
 * fewer rows would. The largest eigenvalue feels that more than one correlation does, the more so
 * the more units there are to a row; the factor on the excess comes from simulation. */
size_t residuals_effective_rows(const residuals *self, const test_data *from, double inflation) {
    const double unprojected = self->autocorrelation * (double)from->rows / self->freedom;
    const double autocorrelation = square(fmin(fabs(unprojected), MOST_AUTOCORRELATION));
    inflation *= (1 + autocorrelation) / (1 - autocorrelation);
    const double crowding = 1 + 2 * sqrt((double)self->units / self->freedom);
    return (size_t)fmax(round(self->freedom / (1 + crowding * (inflation - 1))), 1);
}
