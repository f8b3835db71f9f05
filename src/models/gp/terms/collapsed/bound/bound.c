#include "models/gp/terms/collapsed/bound/bound.h"

#include <string.h>

#include "base/numbers.h"
#include "kernels/kernels.h"
#include "models/gp/covariance/pairs.h"

bound bound_create(const problem *job, const targets *Y, size_t levels, size_t points, size_t known,
                   const grid *ranks, dealing deal, pool *memory) {
    const size_t M = points;
    size_t widest = 0;
    for (size_t g = 0; g < Y->pattern_count; g++)
        widest = max_size(widest, Y->patterns[g].columns);
    bound F = {.job = job,
               .Y = Y,
               .deal = deal,
               .known = known,
               .whitener = matrix_take(memory, NULL, M, M),
               .square = matrix_take(memory, NULL, M, M),
               .on = {.phi = matrix_take(memory, ranks, M, M),
                      .scratch = matrix_take(memory, ranks, M, M),
                      .grad_whitened_K = matrix_take(memory, ranks, M, M)},
               .solution = {.inverse = matrix_take(memory, ranks, M, M),
                            .local_weights = matrix_take(memory, NULL, widest, M),
                            .residual = pool_doubles(memory, widest, 1)}};
    F.on.whitener = ranks ? matrix_take(memory, ranks, M, M) : F.whitener;
    F.solution.weights = ranks ? matrix_take(memory, ranks, widest, M) : F.solution.local_weights;
    if (levels > 1 && widest > 1) {
        F.solution.of_phi = spectrum_create(ranks, M, memory);
        F.solution.scaled = matrix_take(memory, ranks, widest, M);
        F.solution.factors = pool_doubles(memory, max_size(widest, M), 1);
    }
    return F;
}

bool bound_whiten(const bound *F, matrix K, double jitter) {
    const matrix L = F->on.whitener;
    matrix_add_to_diagonal(jitter,
                           mat_strided(K.at, K.rows - F->known, K.rows - F->known, K.stride));
    matrix_distribute(K, L);
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_invert(L);
    matrix_collect(L, F->whitener);
    return true;
}

static size_t points_of(const bound *F) {
    return F->whitener.rows;
}

/* The part of a run's array [G, M, M], [G, pairs] or [D, M] that is its pattern g's. */
static matrix square_in(const bound *F, double *all, size_t g) {
    const size_t M = points_of(F);
    return mat(all + g * M * M, M, M);
}

static double *pairs_in(const bound *F, double *all, size_t g) {
    return all + g * pair_count(points_of(F));
}

static matrix columns_in(const bound *F, pattern_run run, double *all, size_t g) {
    const pattern *group = &F->Y->patterns[run.first + g];
    return mat(all + (group->first - run.first_position) * points_of(F), group->columns,
               points_of(F));
}

/* The known features' corner of a local [M, M]. */
static matrix known_corner(const bound *F, matrix whole) {
    const size_t first = whole.rows - F->known;
    return mat_strided(whole.at + (F->known ? first * (whole.stride + 1) : 0), F->known, F->known,
                       whole.stride);
}

/* Phi = W W' + L^-1 C L^-T */
static void form_phi(const bound *F, const row_sums *sums, size_t g) {
    const matrix gram = square_in(F, sums->gram, g), whitened = F->on.scratch;
    matrix_mirror(gram);
    matrix_distribute(gram, F->on.phi);
    if (!sums->pairs)
        return;
    pairs_unpack(pairs_in(F, sums->pairs, g), F->square);
    matrix_distribute(F->square, whitened);
    matrix_triangular_multiply(FROM_LEFT, F->on.whitener, whitened);
    matrix_triangular_multiply(FROM_RIGHT, transposed(F->on.whitener), whitened);
    matrix_add(1, whitened, F->on.phi);
}

typedef struct {
    const pattern_solver *solver;
    pattern_problem given;
    pattern_solution found;
} solved;

/* On a grid the ranks work together, so one alone cannot give up. */
static bool solve_pattern(const bound *F, variances levels, const row_sums *sums, size_t g,
                          solved *out, bound_totals *totals) {
    const pattern *group = &F->Y->patterns[sums->run.first + g];
    if (!F->on.phi.grid && problem_tick(F->job, 0))
        return false;
    form_phi(F, sums, g);
    const size_t level = levels.count > 1 ? group->first : 0;
    out->solver = levels.count > 1 && group->columns > 1 ? &EIGEN_SOLVER : &CHOLESKY_SOLVER;
    out->given = (pattern_problem){
        .group = group,
        .signal_var = levels.signal_var + level,
        .noise_var = levels.noise_var + level,
        .psi0 = group->weight + matrix_trace(known_corner(F, square_in(F, sums->gram, g))),
        .phi = F->on.phi,
        .cross = columns_in(F, sums->run, sums->cross, g),
        .squares = F->Y->squares + group->first,
        .inliers = F->Y->inliers + group->first};
    out->found = F->solution;
    out->found.weights.rows = out->found.local_weights.rows = out->found.scaled.rows =
        group->columns;
    return out->solver->solve(&out->given, F->on.scratch, &out->found, &totals->value,
                              totals->of + level);
}

static bool is_mine(const bound *F, size_t g) {
    return g % F->deal.hands == F->deal.hand;
}

/* grad_gram = H L^-1, and dF/dC = L^-T H L^-1. H is used up. */
static void unwhiten(const bound *F, matrix H, const sum_gradient *grad, size_t g) {
    matrix_triangular_multiply(FROM_RIGHT, F->on.whitener, H);
    matrix_collect(H, square_in(F, grad->grad_gram, g));
    if (!grad->grad_pairs)
        return;
    matrix_triangular_multiply(FROM_LEFT, transposed(F->on.whitener), H);
    matrix_collect(H, F->square);
    pairs_pack_gradient(F->square, 1, pairs_in(F, grad->grad_pairs, g));
}

/* The known features' squares are in psi0 as well as in tr Phi. L^-1 is I there. */
static void add_grad_psi0(const bound *F, variances levels, const pattern_problem *given,
                          matrix grad_gram) {
    double gammas = 0;
    for (size_t d = 0; F->known > 0 && d < given->group->columns; d++) {
        const size_t level = levels.count > 1 ? d : 0;
        gammas += given->signal_var[level] / given->noise_var[level];
    }
    matrix_add_to_diagonal(-gammas / 2, known_corner(F, grad_gram));
}

static void clear_gradient(const bound *F, const sum_gradient *grad, size_t g) {
    matrix_zero(square_in(F, grad->grad_gram, g));
    matrix_zero(columns_in(F, grad->run, grad->grad_cross, g));
    if (grad->grad_pairs)
        memset(pairs_in(F, grad->grad_pairs, g), 0, pair_count(points_of(F)) * sizeof(double));
}

bool bound_find_gradient(const bound *F, variances levels, const row_sums *sums,
                         const sum_gradient *grad, bound_totals *totals) {
    const matrix H = F->on.scratch;
    const pattern_run run = sums->run;
    if (run.first == 0)
        matrix_zero(F->on.grad_whitened_K);
    for (size_t g = 0; g < run.count; g++) {
        solved one;
        if (!is_mine(F, run.first + g)) {
            clear_gradient(F, grad, g);
            continue;
        }
        if (!solve_pattern(F, levels, sums, g, &one, totals))
            return false;
        one.solver->differentiate(&one.given, &one.found, H,
                                  columns_in(F, run, grad->grad_cross, g), F->on.grad_whitened_K);
        unwhiten(F, H, grad, g);
        add_grad_psi0(F, levels, &one.given, square_in(F, grad->grad_gram, g));
    }
    return true;
}

void bound_find_grad_K(const bound *F, matrix grad_K) {
    matrix_triangular_multiply(FROM_RIGHT, F->on.whitener, F->on.grad_whitened_K);
    matrix_triangular_multiply(FROM_LEFT, transposed(F->on.whitener), F->on.grad_whitened_K);
    matrix_collect(F->on.grad_whitened_K, grad_K);
}

void bound_finish_gradient(const bound *F, const sum_gradient *grad) {
    matrix_triangular_multiply(FROM_RIGHT, F->whitener,
                               mat(grad->grad_cross, grad->run.columns, points_of(F)));
}

void bound_find_phi(const bound *F, const row_sums *sums, matrix phi) {
    form_phi(F, sums, 0);
    matrix_collect(F->on.phi, phi);
}

bool bound_find_posterior(const bound *F, variances levels, const row_sums *sums, double *residual,
                          bound_totals *totals) {
    const pattern_run run = sums->run;
    for (size_t g = 0; g < run.count; g++) {
        const pattern *group = &F->Y->patterns[run.first + g];
        const matrix inverse = square_in(F, sums->gram, g),
                     weights = columns_in(F, run, sums->cross, g);
        solved one;
        if (!is_mine(F, run.first + g)) {
            matrix_zero(inverse);
            matrix_zero(weights);
            continue;
        }
        if (!solve_pattern(F, levels, sums, g, &one, totals))
            return false;
        if (one.solver->invert)
            one.solver->invert(&one.given, F->on.scratch, &one.found);
        matrix_collect(one.found.inverse, inverse);
        matrix_copy(one.found.local_weights, weights);
        memcpy(residual + group->first, one.found.residual, group->columns * sizeof(double));
    }
    return true;
}
