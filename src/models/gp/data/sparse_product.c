#include "models/gp/data/sparse_product.h"

#include "base/numbers.h"

static size_t padded_width(size_t k) {
    return round_up(k, CACHE_LINE);
}

static matrix take_padded(pool *memory, size_t rows, size_t k) {
    return mat_strided(pool_doubles(memory, rows, padded_width(k)), rows, k, padded_width(k));
}

sparse_product sparse_product_create(const targets *Y, const kernel_set *simd, size_t k,
                                     size_t most_rows, pool *memory) {
    return (sparse_product){.Y = Y,
                            .simd = simd,
                            .by_column = take_padded(memory, Y->data->columns, k),
                            .by_row = take_padded(memory, most_rows, k),
                            .low_rank =
                                take_padded(memory, 1 + (Y->known.at ? Y->known.columns : 0), k),
                            .cursors = pool_take(memory, most_rows, sizeof(size_t))};
}

double sparse_product_bytes(size_t columns, size_t k, size_t most_rows) {
    return 8 * (double)(columns + most_rows) * (double)(padded_width(k) + 1);
}

static sparse_block block_of(const sparse_product *self, size_t first, size_t count) {
    const table *data = self->Y->data;
    return (sparse_block){.rows = count,
                          .column_count = data->columns,
                          .width = self->by_row.stride,
                          .starts = data->stored.starts + first,
                          .columns = data->stored.columns,
                          .values = data->stored.values,
                          .shifts = self->Y->shifts,
                          .cursors = self->cursors};
}

/* The rows of `low_rank` after the first, which is the centring's. */
static matrix of_known(const sparse_product *self) {
    return matrix_rows(self->low_rank, 1, self->low_rank.rows - 1);
}

void sparse_product_load(const sparse_product *self, matrix B) {
    const targets *Y = self->Y;
    const size_t k = self->by_column.columns;
    if (B.transposed)
        matrix_transpose(transposed(B), self->by_column);
    else
        matrix_copy(B, self->by_column);
    matrix_zero(self->low_rank);
    if (of_known(self).rows > 0)
        matrix_multiply(1, Y->known_effects, self->by_column, 0, of_known(self));
    for (size_t d = 0; d < Y->data->columns; d++) {
        const matrix column = matrix_rows(self->by_column, d, 1);
        vector_add(targets_rest(Y, d), column.at, k, self->low_rank.at);
        matrix_scale(1 / Y->scale[d], column);
    }
}

matrix sparse_product_rows(const sparse_product *self, size_t first, size_t count) {
    const matrix product = matrix_rows(self->by_row, 0, count);
    const sparse_block block = block_of(self, first, count);
    for (size_t n = 0; n < count; n++)
        matrix_copy_scaled(-1, matrix_rows(self->low_rank, 0, 1), matrix_rows(product, n, 1));
    if (of_known(self).rows > 0)
        matrix_multiply(-1, matrix_rows(self->Y->known, first, count), of_known(self), 1, product);
    self->simd->add_sparse_product(&block, self->by_column.at, product.at);
    return product;
}

void sparse_cross_begin(const sparse_product *self) {
    matrix_zero(self->by_column);
    matrix_zero(self->low_rank);
}

void sparse_cross_add(const sparse_product *self, size_t first, size_t count) {
    const matrix A = matrix_rows(self->by_row, 0, count);
    const sparse_block block = block_of(self, first, count);
    for (size_t n = 0; n < count; n++)
        vector_add(1, A.at + n * A.stride, A.columns, self->low_rank.at);
    if (of_known(self).rows > 0)
        matrix_multiply(1, transposed(matrix_rows(self->Y->known, first, count)), A, 1,
                        of_known(self));
    self->simd->add_sparse_cross(&block, A.at, self->by_column.at);
}

matrix sparse_cross_finish(const sparse_product *self) {
    const targets *Y = self->Y;
    for (size_t d = 0; d < Y->data->columns; d++) {
        const matrix column = matrix_rows(self->by_column, d, 1);
        matrix_scale(1 / Y->scale[d], column);
        vector_add(-targets_rest(Y, d), self->low_rank.at, column.columns, column.at);
    }
    if (of_known(self).rows > 0)
        matrix_multiply(-1, transposed(Y->known_effects), of_known(self), 1, self->by_column);
    return self->by_column;
}
