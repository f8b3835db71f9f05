/* A dense table: a centred copy, laid out block by block for BLAS. */
#include "base/numbers.h"
#include "models/gp/statistics/products.h"

typedef struct {
    products base;
    const targets *Y;
    size_t lanes;
    double *targets; /* [D, lanes] for each block of rows, by place */
} dense;

/* Of the block that begins at row `first`. */
static matrix targets_of(const products *base, size_t first, size_t rows) {
    const dense *self = (const dense *)base;
    const size_t D = self->Y->data->columns;
    return mat_strided(self->targets + first * D, D, rows, self->lanes);
}

static void fill(products *base) {
    const dense *self = (const dense *)base;
    const size_t D = self->Y->data->columns;
    for (size_t n = 0; n < self->Y->data->rows.count; n++) {
        const size_t lane = n % self->lanes;
        const matrix block = targets_of(base, n - lane, 1);
        targets_load(self->Y, n, 1, self->Y->row);
        matrix_transpose(mat(self->Y->row, 1, D), mat_strided(block.at + lane, D, 1, block.stride));
    }
}

static void add_cross(products *base, size_t first, matrix W, matrix cross) {
    matrix_multiply(1, targets_of(base, first, W.columns), transposed(W), 1, cross);
}

static void add_slopes(products *base, size_t first, matrix of_cross, matrix of_psi) {
    matrix_multiply(1, transposed(of_cross), targets_of(base, first, of_psi.columns), 1, of_psi);
}

static const products_kind DENSE = {fill, add_cross, add_slopes};

products *dense_products(const workshop *shop, const targets *Y, size_t lanes) {
    const size_t rows = round_up(max_size(1, Y->data->rows.count), lanes);
    dense *self = pool_take(shop->memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (dense){{&DENSE}, Y, lanes, pool_doubles(shop->memory, rows, Y->data->columns)};
    return &self->base;
}
