/* A dense table: a centred copy, laid out for BLAS as [D, lanes] for each block of rows, by
 * position. */
#include "base/numbers.h"
#include "linalg/lanes.h"
#include "models/gp/terms/collapsed/statistics/products.h"

enum { ROWS_AT_ONCE = 8 }; /* of a column: they fill a cache line */

typedef struct {
    products base;
    const kernel_set *simd;
    const targets *Y;
    size_t lanes;
    double *loaded; /* [ROWS_AT_ONCE, D] of scratch */
} dense;

/* Of the block that begins at row `first`. */
static matrix targets_of(const products *base, size_t first, size_t rows) {
    const dense *self = (const dense *)base;
    const size_t D = self->Y->data->columns;
    return mat_strided(self->Y->blocks + first * D, D, rows, self->lanes);
}

static void fill(products *base) {
    const dense *self = (const dense *)base;
    const size_t D = self->Y->data->columns, rows = self->Y->data->rows.count;
    for (size_t n = 0, count; n < rows; n += count) {
        const size_t lane = n % self->lanes;
        count = min_size(ROWS_AT_ONCE, min_size(self->lanes - lane, rows - n));
        double *entries = targets_of(base, n - lane, 1).at + lane;
        targets_load(self->Y, n, count, self->loaded);
        for (size_t position = 0; position < D; position++)
            for (size_t i = 0; i < count; i++)
                entries[position * self->lanes + i] = self->loaded[i * D + position];
    }
}

static void add_cross(products *base, size_t first, size_t position, matrix W, matrix cross) {
    lanes_add_dots(((const dense *)base)->simd,
                   matrix_rows(targets_of(base, first, W.columns), position, cross.rows), W, cross);
}

static void add_gradient(products *base, size_t first, size_t position, matrix grad_cross,
                         matrix grad_psi) {
    lanes_add_product(
        ((const dense *)base)->simd, 1, transposed(grad_cross),
        matrix_rows(targets_of(base, first, grad_psi.columns), position, grad_cross.rows),
        grad_psi);
}

static const products_kind DENSE = {fill, add_cross, add_gradient};

products *dense_products(const build_context *build, const targets *Y, size_t lanes) {
    dense *self = pool_take(build->memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (dense){{&DENSE},
                    build->simd,
                    Y,
                    lanes,
                    pool_doubles(build->memory, ROWS_AT_ONCE, Y->data->columns)};
    return &self->base;
}
