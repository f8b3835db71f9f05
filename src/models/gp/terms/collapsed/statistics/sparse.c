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

static void add_cross(products *base, size_t first, size_t place, matrix W, matrix cross) {
    (void)place;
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

static void add_slopes(products *base, size_t first, size_t place, matrix of_cross, matrix of_psi) {
    (void)place;
    const sparse *self = (const sparse *)base;
    const size_t used = first % self->batch;
    if (first == 0)
        sparse_product_load(&self->product, of_cross);
    if (used == 0)
        sparse_product_rows(&self->product, first, min_size(self->batch, self->rows - first));
    const matrix found = matrix_rows(self->product.by_row, used, of_psi.columns);
    for (size_t m = 0; m < of_psi.rows; m++)
        for (size_t n = 0; n < of_psi.columns; n++)
            of_psi.at[m * of_psi.stride + n] += found.at[n * found.stride + m];
}

static const products_kind SPARSE = {fill, add_cross, add_slopes};

products *sparse_products(const workshop *shop, const targets *Y, size_t lanes) {
    const size_t batch = round_up(SPARSE_BATCH, lanes);
    sparse *self = pool_take(shop->memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (sparse){.base = {&SPARSE},
                     .rows = Y->data->rows.count,
                     .batch = batch,
                     .product =
                         sparse_product_create(Y, shop->simd, shop->points, batch, shop->memory)};
    return &self->base;
}
