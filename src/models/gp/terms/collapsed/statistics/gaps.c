#include "models/gp/terms/collapsed/statistics/gaps.h"
#include "linalg/lanes.h"
#include "models/gp/terms/collapsed/runs.h"

#include <string.h>

gaps gaps_create(const kernel_set *simd, const targets *Y, size_t points, size_t lanes,
                 bool rows_are_uncertain, pool *memory) {
    return (gaps){.simd = simd,
                  .Y = Y,
                  .points = points,
                  .mask = pool_doubles(memory, runs_most_patterns(Y, points), lanes),
                  .terms = pool_doubles(memory, rows_are_uncertain ? pair_count(points) : 0, lanes),
                  .W = pool_doubles(memory, lanes, points),
                  .grad_psi = pool_doubles(memory, lanes, points),
                  .picked = pool_take(memory, lanes, sizeof(size_t)),
                  .picked_W = pool_doubles(memory, lanes, points),
                  .picked_grad = pool_doubles(memory, lanes, points)};
}

void gaps_begin(gaps *block, pattern_run run, size_t first, matrix W) {
    const targets *Y = block->Y;
    block->run = run;
    block->rows = W.columns;
    block->stride = W.stride;
    for (size_t n = 0; n < W.stride; n++)
        for (size_t g = 0; g < run.count; g++)
            block->mask[g * W.stride + n] =
                n < W.columns && targets_observed(Y, first + n, Y->patterns[run.first + g].first);
    matrix_transpose(W, mat(block->W, W.columns, W.rows));
}

static bool is_mostly_observed(const gaps *block, size_t g) {
    return block->Y->patterns[block->run.first + g].mostly_observed;
}

/* Lists the rows that set pattern g apart, and gives their W. */
static matrix pick_rows(const gaps *block, size_t g) {
    const size_t M = block->points;
    size_t count = 0;
    for (size_t n = 0; n < block->rows; n++) {
        block->picked[count] = n;
        count += (block->mask[g * block->stride + n] == 0) == is_mostly_observed(block, g);
    }
    for (size_t i = 0; i < count; i++)
        memcpy(block->picked_W + i * M, block->W + block->picked[i] * M, M * sizeof(double));
    return mat(block->picked_W, count, M);
}

static double sign_of(const gaps *block, size_t g) {
    return is_mostly_observed(block, g) ? -1 : 1;
}

static matrix mask_of(const gaps *block) {
    return mat(block->mask, block->run.count, block->stride);
}

static matrix terms_of(const gaps *block) {
    return mat(block->terms, pair_count(block->points), block->stride);
}

void gaps_add_sums(const gaps *block, covariance *features, const row_sums *sums) {
    const size_t M = block->points, G = block->run.count;
    for (size_t g = 0; g < G; g++)
        matrix_gram(sign_of(block, g), transposed(pick_rows(block, g)), 1,
                    mat(sums->gram + g * M * M, M, M));
    if (!sums->pairs)
        return;
    features->psi_statistics->pair_terms(features, block->terms);
    lanes_add_dots(block->simd, mask_of(block), terms_of(block),
                   mat(sums->pairs, G, pair_count(M)));
}

feature_gradient gaps_add_gradient(const gaps *block, const sum_gradient *grad, matrix grad_psi) {
    const size_t M = block->points, G = block->run.count;
    matrix_zero(mat(block->grad_psi, block->rows, M));
    for (size_t g = 0; g < G; g++) {
        const matrix W = pick_rows(block, g);
        matrix_multiply(2 * sign_of(block, g), W, mat(grad->grad_gram + g * M * M, M, M), 0,
                        mat(block->picked_grad, W.rows, M));
        for (size_t i = 0; i < W.rows; i++)
            vector_add(1, block->picked_grad + i * M, M, block->grad_psi + block->picked[i] * M);
    }
    for (size_t m = 0; m < M; m++)
        for (size_t n = 0; n < block->rows; n++)
            grad_psi.at[m * grad_psi.stride + n] += block->grad_psi[n * M + m];
    if (!grad->grad_pairs)
        return (feature_gradient){.grad_psi = grad_psi.at};
    lanes_multiply(block->simd, 1, transposed(mat(grad->grad_pairs, G, pair_count(M))),
                   mask_of(block), terms_of(block));
    return (feature_gradient){.grad_psi = grad_psi.at, .grad_pairs = block->terms, .per_row = true};
}
