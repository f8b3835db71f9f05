/* The passes, a block of rows at a time. W = L^-1 Psi1' is formed before anything is squared, which
 * is what keeps the ELBO exact where K is nearly singular. */
#include <float.h>

#include "models/gp/terms/collapsed/runs.h"
#include "models/gp/terms/collapsed/statistics/block_rows.h"
#include "models/gp/terms/collapsed/statistics/gaps.h"
#include "models/gp/terms/collapsed/statistics/products.h"

#define MOST_ROUNDING 1e-8

typedef struct {
    statistics base;
    const problem *job;
    const kernel_set *simd;
    const targets *Y;
    products *with_Y;
    double *roots;        /* [lanes] of scratch */
    double *W, *grad_psi; /* [M, lanes] */
    gaps *gaps;           /* null for a complete table */
} blocks;

static void fill(statistics *base) {
    products *with_Y = ((const blocks *)base)->with_Y;
    with_Y->kind->fill(with_Y);
}

/* Takes up the block from row `first`, and gives its W [M, rows]. */
static matrix begin_block(const blocks *self, const row_pass *pass, size_t first) {
    return block_whiten(self->simd, pass->whitener,
                        block_expect(pass->features, pass->rows, self->Y, first, self->roots),
                        self->W);
}

static bool forward(statistics *base, const row_pass *pass, const row_sums *sums) {
    const blocks *self = (const blocks *)base;
    const targets *Y = self->Y;
    const pattern_run run = sums->run;
    const size_t M = pass->whitener.rows;
    const matrix of_all_rows = pass->scratch;
    matrix_zero(of_all_rows);
    for (size_t first = 0; first < Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        const matrix W = begin_block(self, pass, first);
        lanes_add_gram(self->simd, 1, W, of_all_rows);
        if (run.count > 0)
            self->with_Y->kind->add_cross(self->with_Y, first, run.first_position, W,
                                          mat(sums->cross, run.columns, M));
        if (self->gaps && run.count > 0) {
            gaps_begin(self->gaps, run, first, W);
            gaps_add_sums(self->gaps, pass->features, sums);
        } else if (sums->pairs) {
            pass->features->psi_statistics->add_pair_sums(pass->features, sums->pairs);
        }
    }
    for (size_t g = 0; g < max_size(1, run.count); g++)
        if (run.count == 0 || Y->patterns[run.first + g].mostly_observed)
            matrix_add(1, of_all_rows, mat(sums->gram + g * M * M, M, M));
    return true;
}

static void sum_gradient_of_all_rows(const targets *Y, const sum_gradient *grad, matrix sum) {
    const size_t M = sum.rows;
    matrix_zero(sum);
    for (size_t g = 0; g < grad->run.count; g++)
        if (Y->patterns[grad->run.first + g].mostly_observed)
            matrix_add(1, mat(grad->grad_gram + g * M * M, M, M), sum);
}

/* Without pair terms, whitening the rows again is a fifth of an evaluation. L^-T H L^-1 can meet
 * them as they are, if it is small enough that its rounding does not show in a row's gradient. */
static bool unwhiten_gradient(const blocks *self, const row_pass *pass, const sum_gradient *grad,
                              matrix sum) {
    if (self->gaps || grad->grad_pairs)
        return false;
    matrix_triangular_multiply(FROM_LEFT, transposed(pass->whitener), sum);
    if (DBL_EPSILON * sqrt(vector_dot(sum.at, sum.at, sum.rows * sum.rows)) < MOST_ROUNDING)
        return true;
    sum_gradient_of_all_rows(self->Y, grad, sum);
    return false;
}

/* dF/dPsi1 = 2 W' (H L^-1) + Y (beta a' L^-1)                  (docs/methods/gplvm.md, eq. 8) */
static bool backward(statistics *base, const row_pass *pass, const sum_gradient *grad,
                     row_gradient grad_rows) {
    const blocks *self = (const blocks *)base;
    const targets *Y = self->Y;
    const pattern_run run = grad->run;
    const size_t M = pass->whitener.rows;
    const matrix for_all_rows = pass->scratch, grad_cross = mat(grad->grad_cross, run.columns, M);
    sum_gradient_of_all_rows(Y, grad, for_all_rows);
    const bool is_unwhitened = unwhiten_gradient(self, pass, grad, for_all_rows);
    for (size_t first = 0; first < Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        const matrix W = is_unwhitened
                             ? block_expect(pass->features, pass->rows, Y, first, self->roots)
                             : begin_block(self, pass, first);
        const matrix grad_psi = mat_strided(self->grad_psi, M, W.columns, W.stride);
        lanes_multiply(self->simd, 2, transposed(for_all_rows), block_padded(W),
                       block_padded(grad_psi));
        self->with_Y->kind->add_gradient(self->with_Y, first, run.first_position, grad_cross,
                                         grad_psi);
        if (self->gaps)
            gaps_begin(self->gaps, run, first, W);
        const feature_gradient grad_features =
            self->gaps
                ? gaps_add_gradient(self->gaps, grad, grad_psi)
                : (feature_gradient){.grad_psi = grad_psi.at, .grad_pairs = grad->grad_pairs};
        pass->features->kind->backward(pass->features, grad_features,
                                       row_gradient_from(grad_rows, first));
    }
    return true;
}

static const statistics_kind BLOCKS = {forward, backward, fill};

/* With gaps the blocks are longer, as each pattern costs a call a block, but their pair terms are
 * held all at once. Those may take as much room as the pair sums of a full run. */
static size_t choose_lanes(const build_context *build, const targets *Y, bool rows_are_uncertain) {
    enum { MOST_LANES_WITH_GAPS = 512, MOST_TERMS = 1 << 18 };
    size_t most = targets_have_gaps(Y) ? MOST_LANES_WITH_GAPS : BLOCK_ROWS;
    const size_t least =
        runs_count(Y, build->points) > 1 ? runs_most_patterns(Y, build->points) : 0;
    if (targets_have_gaps(Y) && rows_are_uncertain)
        most = min_size(most, max_size(least, 1 + MOST_TERMS / pair_count(build->points)));
    return block_lanes(build, Y, most);
}

statistics *block_statistics(const build_context *build, const targets *Y,
                             bool rows_are_uncertain) {
    const size_t M = build->points, lanes = choose_lanes(build, Y, rows_are_uncertain);
    pool *memory = build->memory;
    blocks *self = pool_take(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (blocks){.base = {&BLOCKS, lanes},
                     .job = build->job,
                     .simd = build->simd,
                     .Y = Y,
                     .with_Y = products_for(build, Y, lanes),
                     .roots = pool_doubles(memory, lanes, 1),
                     .W = pool_doubles(memory, M, lanes),
                     .grad_psi = pool_doubles(memory, M, lanes),
                     .gaps = targets_have_gaps(Y) ? pool_take(memory, 1, sizeof(gaps)) : NULL};
    if (self->gaps)
        *self->gaps = gaps_create(build->simd, Y, M, lanes, rows_are_uncertain, memory);
    return &self->base;
}
