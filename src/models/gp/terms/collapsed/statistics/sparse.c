/* A sparse table, used where it lies. Several blocks make one batch of its products. It has one
 * pattern, so they are always of all columns. */
#include "base/numbers.h"
#include "models/gp/data/sparse_product.h"
#include "models/gp/terms/collapsed/statistics/products.h"

typedef struct {
    products base;
    size_t rows, batch; /* on this rank; in a batch, which is a whole number of blocks */
    sparse_product product;
} sparse;

static void fill(products *base) {
    (void)base;
}

static void add_cross(products *base, size_t first, size_t position, matrix W, matrix cross) {
    (void)position;
    const sparse *self = (const sparse *)base;
    const size_t waiting = first % self->batch, end = first + W.columns;
    if (first == 0)
        sparse_cross_begin(&self->product);
    matrix_transpose(W, matrix_rows(self->product.by_row, waiting, W.columns));
    if (end % self->batch == 0 || end == self->rows)
        sparse_cross_add(&self->product, first - waiting, waiting + W.columns);
    if (end == self->rows)
        matrix_add(1, sparse_cross_finish(&self->product), cross);
}

static void add_gradient(products *base, size_t first, size_t position, matrix grad_cross,
                         matrix grad_psi) {
    (void)position;
    const sparse *self = (const sparse *)base;
    const size_t used = first % self->batch;
    if (first == 0)
        sparse_product_load(&self->product, grad_cross);
    if (used == 0)
        sparse_product_rows(&self->product, first, min_size(self->batch, self->rows - first));
    const matrix found = matrix_rows(self->product.by_row, used, grad_psi.columns);
    for (size_t m = 0; m < grad_psi.rows; m++)
        for (size_t n = 0; n < grad_psi.columns; n++)
            grad_psi.at[m * grad_psi.stride + n] += found.at[n * found.stride + m];
}

static const products_kind SPARSE = {fill, add_cross, add_gradient};

products *sparse_products(const build_context *build, const targets *Y, size_t lanes) {
    const size_t batch = round_up(SPARSE_BATCH, lanes);
    sparse *self = pool_take(build->memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (sparse){
        .base = {&SPARSE},
        .rows = Y->data->rows.count,
        .batch = batch,
        .product = sparse_product_create(Y, build->simd, build->points, batch, build->memory)};
    return &self->base;
}
