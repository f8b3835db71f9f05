/* The M x M part of the bound (docs/gplvm.md, eq. 5 to 7), written once for LAPACK and ScaLAPACK.
 * Off a grid, the patterns of missing cells are dealt out to the ranks. */
#include <string.h>

#include "base/numbers.h"
#include "models/gp/stages.h"

void algebra_take_memory(bound *F, pool *memory) {
    const size_t M = F->points;
    size_t widest = 0;
    for (size_t g = 0; g < F->Y.pattern_count; g++)
        widest = max_size(widest, F->Y.patterns[g].columns);
    F->algebra = (bound_algebra){.whitener = matrix_take(memory, F->grid, M, M),
                                 .phi = matrix_take(memory, F->grid, M, M),
                                 .B = matrix_take(memory, F->grid, M, M),
                                 .H = matrix_take(memory, F->grid, M, M),
                                 .J = matrix_take(memory, F->grid, M, M),
                                 .weights = matrix_take(memory, F->grid, widest, M)};
}

void pairs_unpack(const double *pairs, size_t points, double *square) {
    for (size_t m = 0; m < points; m++)
        memcpy(square + m * points, pairs + pair_count(m), (m + 1) * sizeof *square);
    matrix_mirror(mat(square, points, points));
}

void pairs_pack_slopes(const double *square, size_t points, size_t stride, double *pairs) {
    for (size_t m = 0; m < points; m++) {
        double *row = pairs + pair_count(m) * stride;
        for (size_t other = 0; other < m; other++)
            row[other * stride] = square[m * points + other] + square[other * points + m];
        row[m * stride] = square[m * points + m];
    }
}

/* K without its jitter, into F->square: the inducing points taken as rows with no variance. */
static matrix kernel_matrix(bound *F, const gp_point *at) {
    const size_t M = F->points, Q = F->dims, lanes = F->block.lanes;
    memset(F->block.t, 0, Q * lanes * sizeof(double));
    for (size_t first = 0; first < M; first += lanes) {
        const size_t rows = min_size(lanes, M - first), used = round_up(rows, F->kernels->tile);
        for (size_t q = 0; q < Q; q++)
            for (size_t n = 0; n < used; n++)
                F->block.mean[q * used + n] = at->inducing[(first + min_size(n, rows - 1)) * Q + q];
        F->kernels->expect(&(psi_block){.lanes = used,
                                        .rows = rows,
                                        .dims = Q,
                                        .points = M,
                                        .inducing = at->inducing,
                                        .mean = F->block.mean,
                                        .t = F->block.t,
                                        .psi = F->block.psi,
                                        .scratch = F->block.scratch});
        matrix_copy(mat_strided(F->block.psi, M, rows, used),
                    mat_strided(F->square + first, M, rows, M));
    }
    return mat(F->square, M, M);
}

bool algebra_whiten(bound *F, const gp_point *at) {
    const matrix L = F->algebra.whitener;
    matrix_distribute(kernel_matrix(F, at), L);
    matrix_add_to_diagonal(at->jitter, L);
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_invert(L);
    matrix_collect(L, mat(F->whitener, F->points, F->points));
    return true;
}

/* One pattern's share of the sums. */
typedef struct {
    const pattern *group;
    double *pairs;
    matrix gram, cross;
} share;

static share share_of(const bound *F, size_t g) {
    const size_t M = F->points;
    const pattern *group = &F->Y.patterns[g];
    return (share){.group = group,
                   .pairs = F->uncertain ? F->sums.pairs + g * pair_count(M) : NULL,
                   .gram = mat(F->sums.gram + g * M * M, M, M),
                   .cross = mat(F->sums.cross + group->first * M, group->columns, M)};
}

/* Phi = W W' + L^-1 C L^-T */
static void form_phi(const bound *F, const share *mine) {
    const bound_algebra *on = &F->algebra;
    matrix_mirror(mine->gram);
    matrix_distribute(mine->gram, on->phi);
    if (!mine->pairs)
        return;
    pairs_unpack(mine->pairs, F->points, F->square);
    matrix_distribute(mat(F->square, F->points, F->points), on->B);
    matrix_triangular_multiply(FROM_LEFT, on->whitener, on->B);
    matrix_triangular_multiply(FROM_RIGHT, transposed(on->whitener), on->B);
    matrix_add(1, on->B, on->phi);
}

/* Leaves a' in `weights` and in the share's cross, and B^-1 in H. False if B will not factor. */
static bool solve_pattern(bound *F, const gp_point *at, const share *mine, matrix weights) {
    const bound_algebra *on = &F->algebra;
    const size_t M = F->points;
    const double beta = 1 / at->noise, gamma = at->signal * beta;
    const double rows = mine->group->rows, columns = (double)mine->group->columns;
    form_phi(F, mine);
    matrix_copy_scaled(gamma, on->phi, on->B);
    matrix_add_to_diagonal(1, on->B); /* B = I + gamma Phi */
    if (!matrix_cholesky(on->B))
        return false;
    const double log_det = columns * matrix_log_trace(on->B);
    const double trace = columns * gamma * (rows - matrix_trace(on->phi)) / 2;

    const matrix a = mat(F->projected, weights.rows, M); /* a' = gamma c' B^-1 */
    matrix_distribute(mine->cross, weights);
    matrix_scale(gamma, weights);
    matrix_triangular_solve(FROM_RIGHT, transposed(on->B), weights);
    matrix_triangular_solve(FROM_RIGHT, on->B, weights);
    matrix_collect(weights, a);
    double misfit = 0, weight_squares = 0;
    for (size_t d = 0; d < a.rows; d++) {
        const size_t place = mine->group->first + d;
        const double unexplained =
            F->Y.squares[place] - vector_dot(a.at + d * M, mine->cross.at + d * M, M);
        const double penalty = vector_dot(a.at + d * M, a.at + d * M, M) / gamma;
        F->sums.residual[place] = unexplained - penalty;
        misfit += beta * unexplained / 2;
        weight_squares += beta * penalty / 2;
    }
    matrix_copy(a, mine->cross);

    matrix_triangular_invert(on->B);
    matrix_copy(on->B, on->H);
    matrix_triangular_multiply(FROM_LEFT, transposed(on->B), on->H);
    const double freedom = columns * ((double)M - matrix_trace(on->H)) / 2;
    const double constant = rows * columns * (log(beta) - LOG_TWO_PI) / 2;
    F->sums.scalars[SCALAR_VALUE] += constant - log_det - misfit - trace;
    F->sums.scalars[SCALAR_OF_LOG_GAMMA] += weight_squares - freedom - trace;
    F->sums.scalars[SCALAR_OF_LOG_BETA] += rows * columns / 2 - misfit;
    return true;
}

/* With B^-1 in H:  J += D/2 (gamma Phi - I + B^-1) + beta / (2 gamma) a a'
 *                  H  = dF/dPhi = D gamma / 2 (I - B^-1) - beta / 2 a a' */
static void differentiate_pattern(bound *F, const gp_point *at, const share *mine, matrix weights) {
    const bound_algebra *on = &F->algebra;
    const double gamma = at->signal / at->noise, half = (double)mine->group->columns / 2;
    matrix_scale(-half * gamma, on->H);
    matrix_add_to_diagonal(half * gamma, on->H);
    matrix_multiply(-0.5 / at->noise, transposed(weights), weights, 1, on->H);
    matrix_add(half * gamma, on->phi, on->J);
    matrix_add(-1 / gamma, on->H, on->J);
    matrix_triangular_multiply(FROM_RIGHT, on->whitener, on->H);
    matrix_collect(on->H, mine->gram);
    if (!mine->pairs)
        return;
    matrix_triangular_multiply(FROM_LEFT, transposed(on->whitener), on->H);
    matrix_collect(on->H, mat(F->square, F->points, F->points));
    pairs_pack_slopes(F->square, F->points, 1, mine->pairs);
}

static void clear_share(const bound *F, const share *other) {
    matrix_zero(other->gram);
    matrix_zero(other->cross);
    if (other->pairs)
        memset(other->pairs, 0, pair_count(F->points) * sizeof(double));
}

void algebra_solve(bound *F, const gp_point *at, bound_purpose purpose) {
    const bound_algebra *on = &F->algebra;
    bound_sums *sums = &F->sums;
    const bool dealt = !F->grid && F->Y.pattern_count > 1;
    bool sound = !isnan(sums->cross[0]);
    matrix_zero(on->J);
    for (size_t g = 0; g < F->Y.pattern_count && sound; g++) {
        const share mine = share_of(F, g);
        matrix weights = on->weights;
        weights.rows = mine.group->columns;
        if (dealt && g % (size_t)F->ranks->size != (size_t)F->ranks->rank)
            clear_share(F, &mine);
        else if ((dealt && problem_tick(F->job, 0)) || !solve_pattern(F, at, &mine, weights))
            sound = false;
        else if (purpose == FOR_SLOPES)
            differentiate_pattern(F, at, &mine, weights);
        else
            matrix_collect(on->H, mine.gram);
    }
    if (!sound) {
        sums->scalars[SCALAR_VALUE] = NAN;
    } else if (purpose == FOR_SLOPES) { /* -dF/dK = L^-T J L^-1 */
        matrix_triangular_multiply(FROM_RIGHT, on->whitener, on->J);
        matrix_triangular_multiply(FROM_LEFT, transposed(on->whitener), on->J);
        matrix_collect(on->J, mat(sums->of_K, F->points, F->points));
    }
    if (dealt)
        comm_sum(F->ranks, sums->pairs, (size_t)(sums->all + sums->length - sums->pairs));
}

/* dK_mm'/dz_m = K_mm' (z_m' - z_m) */
void algebra_carry_back(bound *F, const gp_point *at) {
    const size_t M = F->points, Q = F->dims;
    const double *K = kernel_matrix(F, at).at, *z = at->inducing, *against = F->sums.of_K;
    double *of_z = F->slopes->of_inducing;
    for (size_t m = 0; m < M; m++)
        for (size_t other = 0; other < m; other++) {
            const double weight =
                (against[m * M + other] + against[other * M + m]) * K[m * M + other];
            for (size_t q = 0; q < Q; q++) {
                const double pull = weight * (z[m * Q + q] - z[other * Q + q]);
                of_z[m * Q + q] += pull;
                of_z[other * Q + q] -= pull;
            }
        }
}
