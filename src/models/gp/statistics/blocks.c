/* The passes, a block of rows at a time. W = L^-1 Psi1' is formed before anything is squared,
 * which is what keeps the bound exact where K is nearly singular. */
#include <string.h>

#include "base/numbers.h"
#include "models/gp/statistics/gaps.h"
#include "models/gp/statistics/products.h"

typedef struct {
    statistics base;
    const problem *job;
    const targets *Y;
    products *with_Y;
    double *roots;      /* [lanes] of scratch */
    double *W, *of_psi; /* [M, lanes] */
    gaps *gaps;         /* null for a complete table */
} blocks;

static void fill(statistics *base) {
    products *with_Y = ((const blocks *)base)->with_Y;
    with_Y->kind->fill(with_Y);
}

/* With its spare lanes, so that products run on whole vectors. */
static matrix padded(matrix block) {
    return mat(block.at, block.rows, block.stride);
}

/* Every sum over rows is quadratic in the features and the targets, so the root of a row's weight
 * on both weighs it. */
static void weigh_rows(const blocks *self, size_t first, matrix psi) {
    for (size_t n = 0; n < psi.columns; n++)
        self->roots[n] = sqrt(targets_weight(self->Y, first + n));
    for (size_t m = 0; m < psi.rows; m++)
        for (size_t n = 0; n < psi.columns; n++)
            psi.at[m * psi.stride + n] *= self->roots[n];
}

/* Takes up the block from row `first`, and gives its W [M, rows]. */
static matrix begin_block(const blocks *self, const row_pass *pass, size_t first) {
    const size_t rows = min_size(self->base.lanes, self->Y->data->rows.count - first);
    const matrix psi =
        pass->features->kind->expect(pass->features, row_moments_from(pass->rows, first), rows);
    const matrix W = mat_strided(self->W, psi.rows, rows, psi.stride);
    if (self->Y->mends)
        weigh_rows(self, first, psi);
    memcpy(W.at, psi.at, psi.rows * psi.stride * sizeof(double));
    matrix_triangular_multiply(FROM_LEFT, pass->whitener, padded(W));
    if (self->gaps)
        gaps_begin(self->gaps, first, W);
    return W;
}

static bool forward(statistics *base, const row_pass *pass, const row_sums *sums) {
    const blocks *self = (const blocks *)base;
    const targets *Y = self->Y;
    const size_t M = pass->whitener.rows;
    const matrix of_all_rows = pass->scratch;
    matrix_zero(of_all_rows);
    for (size_t first = 0; first < Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        const matrix W = begin_block(self, pass, first);
        matrix_gram(1, W, 1, of_all_rows);
        self->with_Y->kind->add_cross(self->with_Y, first, W,
                                      mat(sums->cross, Y->data->columns, M));
        if (self->gaps)
            gaps_add_sums(self->gaps, pass->features, sums);
        else if (sums->pairs)
            pass->features->kind->add_pair_sums(pass->features, sums->pairs);
    }
    for (size_t g = 0; g < Y->pattern_count; g++)
        if (Y->patterns[g].mostly_observed)
            matrix_add(1, of_all_rows, mat(sums->gram + g * M * M, M, M));
    return true;
}

/* dF/dPsi1 = 2 W' (H L^-1) + Y (beta a' L^-1)                          (docs/gplvm.md, eq. 8) */
static bool backward(statistics *base, const row_pass *pass, const sum_slopes *slopes,
                     row_slopes of_rows) {
    const blocks *self = (const blocks *)base;
    const targets *Y = self->Y;
    const size_t M = pass->whitener.rows;
    const matrix for_all_rows = pass->scratch,
                 of_cross = mat(slopes->of_cross, Y->data->columns, M);
    matrix_zero(for_all_rows);
    for (size_t g = 0; g < Y->pattern_count; g++)
        if (Y->patterns[g].mostly_observed)
            matrix_add(1, mat(slopes->of_gram + g * M * M, M, M), for_all_rows);
    for (size_t first = 0; first < Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        const matrix W = begin_block(self, pass, first);
        const matrix of_psi = mat_strided(self->of_psi, M, W.columns, W.stride);
        matrix_multiply(2, transposed(for_all_rows), padded(W), 0, padded(of_psi));
        self->with_Y->kind->add_slopes(self->with_Y, first, of_cross, of_psi);
        const feature_slopes of_features =
            self->gaps ? gaps_add_slopes(self->gaps, slopes, of_psi)
                       : (feature_slopes){.of_psi = of_psi.at, .of_pairs = slopes->of_pairs};
        pass->features->kind->carry_back(pass->features, of_features,
                                         row_slopes_from(of_rows, first));
    }
    return true;
}

static const statistics_kind BLOCKS = {forward, backward, fill};

/* Equal blocks that stay in cache. With gaps they are longer, as each pattern costs a call a block,
 * but their pair terms are held all at once. */
static size_t choose_lanes(const workshop *shop, const table *data, bool rows_are_uncertain) {
    enum { MOST_LANES = 192, MOST_LANES_WITH_GAPS = 512, MOST_TERMS = 1 << 18 };
    const size_t rows = max_size(1, data->rows.count);
    size_t most = data->missing > 0 ? MOST_LANES_WITH_GAPS : MOST_LANES;
    if (data->missing > 0 && rows_are_uncertain)
        most = min_size(most, 1 + MOST_TERMS / pair_count(shop->points));
    const size_t count = (rows + most - 1) / most;
    return round_up((rows + count - 1) / count, shop->simd->tile);
}

statistics *block_statistics(const workshop *shop, const targets *Y, bool rows_are_uncertain) {
    const table *data = Y->data;
    const size_t M = shop->points, lanes = choose_lanes(shop, data, rows_are_uncertain);
    pool *memory = shop->memory;
    blocks *self = pool_take(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (blocks){.base = {&BLOCKS, lanes},
                     .job = shop->job,
                     .Y = Y,
                     .with_Y =
                         (table_is_sparse(data) ? sparse_products : dense_products)(shop, Y, lanes),
                     .roots = pool_doubles(memory, lanes, 1),
                     .W = pool_doubles(memory, M, lanes),
                     .of_psi = pool_doubles(memory, M, lanes),
                     .gaps = data->missing > 0 ? pool_take(memory, 1, sizeof(gaps)) : NULL};
    if (self->gaps)
        *self->gaps = gaps_create(Y, M, lanes, rows_are_uncertain, memory);
    return &self->base;
}
