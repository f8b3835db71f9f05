/* A row's scores are the curve at its latent, plus Gaussian residuals of a full covariance. What
 * the free dimensions will explain is then a nuisance, and does not move the rows. */
#include "models/gp/fitting/start/curve.h"

#include "base/numbers.h"

enum { NODES = 96, ROWS_A_BUMP = 5 };

/* With many more, the curve begins to wind through what the free dimensions should explain. */
enum { ROUNDS = 3 };

#define MARGIN 2.0          /* beyond the given values, in the prior's standard deviations */
#define BUMP_RIDGE 0.1      /* in rows */
#define LEAST_RESIDUAL 0.01 /* of a score's variance */

typedef struct {
    const problem *job;
    const guide *guidance;
    size_t q;
    row_moments rows;
    matrix scores;
    bumps basis;
    matrix at_nodes; /* [NODES, bumps] */
    matrix sums;     /* [NODES, P + 1]: of the scores and of 1, by each row's share in a node */
    matrix curve, metric;          /* [NODES, P], whitened; the residuals' whitener [P, P] */
    matrix gram, weights, scratch; /* [bumps, bumps], [bumps, P], [NODES, bumps + P] */
} curve_fit;

void bumps_at(const bumps *basis, double latent, double *values) {
    const double spacing = (basis->high - basis->low) / (double)(basis->count - 1);
    for (size_t k = 0; k < basis->count; k++)
        values[k] = exp(-square((latent - basis->low) / spacing - (double)k) / 2);
}

static row_prior prior_of(const guide *guidance, row_moments rows, size_t n, size_t q) {
    const row_prior unit = guide_prior(guidance, NULL, q),
                    own = guide_prior(guidance, row_moments_from(rows, n).given, q);
    return (row_prior){(own.centre - unit.centre) / unit.sd, own.sd / unit.sd};
}

bumps bumps_over(const problem *job, const guide *guidance, size_t q) {
    const shard rows = problem_data(job)->rows;
    const double margin = MARGIN * guidance->sd[q] / guidance->spread[q];
    double ends[] = {0, 0};
    for (size_t n = 0; n < rows.count; n++) {
        const double centre = prior_of(guidance, rows_of_job(job, (row_moments){0}), n, q).centre;
        ends[0] = fmax(ends[0], -centre);
        ends[1] = fmax(ends[1], centre);
    }
    comm_max(job->ranks, ends, 2);
    return (bumps){max_size(2, min_size(MOST_BUMPS, rows.total / (ROWS_A_BUMP * guidance->count))),
                   -ends[0] - margin, ends[1] + margin};
}

static double node_latent(const curve_fit *it, size_t node) {
    return it->basis.low + (it->basis.high - it->basis.low) * (double)node / (NODES - 1);
}

/* Sets the row's shares [NODES] in the nodes, and gives its mean latent. */
static double share_row(const curve_fit *it, size_t n, row_prior own, double *shares) {
    const size_t P = it->scores.columns;
    const matrix white = mat(it->scratch.at, 1, P);
    matrix_multiply(1, matrix_rows(it->scores, n, 1), transposed(it->metric), 0, white);
    double best = INFINITY, latent = 0;
    for (size_t node = 0; node < NODES; node++) {
        shares[node] = square((node_latent(it, node) - own.centre) / own.sd);
        for (size_t k = 0; k < P; k++)
            shares[node] += square(white.at[k] - it->curve.at[node * P + k]);
        best = fmin(best, shares[node]);
    }
    for (size_t node = 0; node < NODES; node++)
        shares[node] = exp((best - shares[node]) / 2);
    matrix_scale(1 / vector_sum(shares, NODES), mat(shares, 1, NODES));
    for (size_t node = 0; node < NODES; node++)
        latent += shares[node] * node_latent(it, node);
    return latent;
}

/* In the first round there is no curve yet, and the rows go by the latents that they have. */
static void place_on_curve(const curve_fit *it, bool is_first, matrix coordinates) {
    const size_t P = it->scores.columns;
    const double width = MARGIN * it->guidance->sd[it->q] / it->guidance->spread[it->q];
    matrix_zero(it->sums);
    for (size_t n = 0; n < it->scores.rows; n++) {
        double *latent = coordinates.at + n * coordinates.stride + it->q, shares[NODES];
        const row_prior own = prior_of(it->guidance, it->rows, n, it->q);
        const double found =
            share_row(it, n, is_first ? (row_prior){*latent, width / 4} : own, shares);
        *latent =
            fmax(own.centre - 2 * MARGIN * own.sd, fmin(own.centre + 2 * MARGIN * own.sd, found));
        matrix_multiply(1, mat(shares, NODES, 1), matrix_rows(it->scores, n, 1), 1,
                        mat_strided(it->sums.at, NODES, P, P + 1));
        matrix_add(1, mat(shares, NODES, 1), mat_strided(it->sums.at + P, NODES, 1, P + 1));
    }
    comm_sum(it->job->ranks, it->sums.at, NODES * (P + 1));
}

/* With L the factor of the bumps' Gram matrix and C = L^-1 B' sums, the curve is B L^-T C, and the
 * residuals' covariance I - C'C / N. */
static bool fit_curve(const curve_fit *it) {
    const size_t P = it->scores.columns, K = it->basis.count;
    const matrix weighted = mat(it->scratch.at, NODES, K);
    double counts[NODES];
    matrix_copy(mat_strided(it->sums.at + P, NODES, 1, P + 1), mat(counts, NODES, 1));
    matrix_copy_scaled_rows(counts, it->at_nodes, weighted);
    matrix_multiply(1, transposed(it->at_nodes), weighted, 0, it->gram);
    matrix_add_to_diagonal(BUMP_RIDGE, it->gram);
    if (!matrix_cholesky(it->gram))
        return false;
    matrix_multiply(1, transposed(it->at_nodes), mat_strided(it->sums.at, NODES, P, P + 1), 0,
                    it->weights);
    matrix_triangular_solve(FROM_LEFT, it->gram, it->weights);
    matrix_identity(it->metric);
    matrix_gram(-1 / vector_sum(counts, NODES), transposed(it->weights), 1 + LEAST_RESIDUAL,
                it->metric);
    if (!matrix_cholesky(it->metric))
        return false;
    matrix_triangular_invert(it->metric);
    matrix_triangular_solve(FROM_LEFT, transposed(it->gram), it->weights);
    matrix_multiply(1, it->at_nodes, it->weights, 0, it->curve);
    matrix_triangular_multiply(FROM_RIGHT, transposed(it->metric), it->curve);
    return true;
}

/* The first latents: the given values as a straight line in the scores predicts them. */
static void place_on_line(const curve_fit *it, matrix coordinates) {
    const size_t P = it->scores.columns;
    const matrix gram = mat(it->sums.at, P, P), weights = mat(it->sums.at + P * P, 1, P);
    for (size_t n = 0; n < it->scores.rows; n++)
        if (!isnan(row_moments_from(it->rows, n).given[it->q])) {
            const double *scores = matrix_rows(it->scores, n, 1).at;
            matrix_gram(1, mat(scores, P, 1), 1, gram);
            vector_add(prior_of(it->guidance, it->rows, n, it->q).centre, scores, P, weights.at);
        }
    comm_sum(it->job->ranks, it->sums.at, P * (P + 1));
    matrix_add_to_diagonal(1, gram);
    matrix_cholesky(gram);
    matrix_triangular_solve(FROM_RIGHT, transposed(gram), weights);
    matrix_triangular_solve(FROM_RIGHT, gram, weights);
    for (size_t n = 0; n < it->scores.rows; n++) {
        const row_prior own = prior_of(it->guidance, it->rows, n, it->q);
        coordinates.at[n * coordinates.stride + it->q] =
            fmax(own.centre - MARGIN * own.sd,
                 fmin(own.centre + MARGIN * own.sd,
                      vector_dot(matrix_rows(it->scores, n, 1).at, weights.at, P)));
    }
}

/* In the data's own units. It uses up the curve. */
static double measure_roughness(const curve_fit *it, const double *eigenvalues) {
    const size_t P = it->scores.columns;
    const double step = node_latent(it, 1) - node_latent(it, 0);
    matrix_triangular_solve(FROM_RIGHT, transposed(it->metric), it->curve);
    double slopes = 0, squares = 0;
    for (size_t node = 1; node < NODES; node++)
        for (size_t i = node * P; i < (node + 1) * P; i++) {
            const double weight = it->sums.at[node * (P + 1) + P] * eigenvalues[i % P];
            slopes += weight * square((it->curve.at[i] - it->curve.at[i - P]) / step);
            squares += weight * square(it->curve.at[i]);
        }
    return fmax(1, slopes / squares); /* 1 for 0 / 0 */
}

static matrix take(pool *memory, size_t rows, size_t columns) {
    return mat(pool_doubles(memory, rows, columns), rows, columns);
}

status curve_infer_rows(const problem *job, const guide *guidance, size_t q, matrix scores,
                        const double *eigenvalues, matrix coordinates, double *roughness,
                        pool *memory, failure *error) {
    const bumps basis = bumps_over(job, guidance, q);
    const size_t P = scores.columns, K = basis.count;
    const curve_fit it = {.job = job,
                          .guidance = guidance,
                          .q = q,
                          .rows = rows_of_job(job, (row_moments){0}),
                          .scores = scores,
                          .basis = basis,
                          .at_nodes = take(memory, NODES, K),
                          .sums = take(memory, NODES, P + 1),
                          .curve = take(memory, NODES, P),
                          .metric = take(memory, P, P),
                          .gram = take(memory, K, K),
                          .weights = take(memory, K, P),
                          .scratch = take(memory, NODES, K + P)};
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t node = 0; node < NODES; node++)
        bumps_at(&basis, node_latent(&it, node), it.at_nodes.at + node * K);
    place_on_line(&it, coordinates);
    for (int round = 0; round < ROUNDS; round++) {
        if (problem_gives_up(job))
            return FAIL(error, "the start was stopped");
        place_on_curve(&it, round == 0, coordinates);
        if (!comm_least(job->ranks, fit_curve(&it)))
            break;
    }
    *roughness = measure_roughness(&it, eigenvalues);
    comm_broadcast(job->ranks, roughness, sizeof *roughness);
    return STATUS_OK;
}
