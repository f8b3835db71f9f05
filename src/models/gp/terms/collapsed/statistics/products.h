/* The two products of a pass with the targets Y, which alone depend on how the table is held. A
 * pass gives the blocks in order, each with `lanes` rows but the last. Local. */
#pragma once

#include "models/gp/data/targets.h"
#include "models/gp/parts/part.h"

typedef struct products products;

/* `first` is the block's first local row. W and of_psi are [M, rows]. The others are [columns, M],
 * for the columns from `place` on. */
typedef struct {
    /* As statistics_kind.fill. */
    void (*fill)(products *self);

    /* cross += Y' W'. It may be put off until the last block. */
    void (*add_cross)(products *self, size_t first, size_t place, matrix W, matrix cross);

    /* of_psi += of_cross' Y', with the same of_cross for all blocks. */
    void (*add_slopes)(products *self, size_t first, size_t place, matrix of_cross, matrix of_psi);
} products_kind;

struct products {
    const products_kind *kind;
};

/* Null if the pool has failed. */
typedef products *products_builder(const workshop *shop, const targets *Y, size_t lanes);

products_builder dense_products, sparse_products;

static inline products *products_for(const workshop *shop, const targets *Y, size_t lanes) {
    return (table_is_sparse(Y->data) ? sparse_products : dense_products)(shop, Y, lanes);
}
