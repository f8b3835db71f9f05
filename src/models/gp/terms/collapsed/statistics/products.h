/* The two products of a pass with the targets Y, which alone depend on how the table is held. A
 * pass gives the blocks in order, each with `lanes` rows but the last. Local. */
#pragma once

#include "models/gp/data/targets.h"
#include "models/gp/parts/part.h"

typedef struct products products;

/* `first` is the block's first local row. W and grad_psi are [M, rows]. The others are [columns,
 * M], for the columns from `position` on. */
typedef struct {
    /* As statistics_kind.fill. */
    void (*fill)(products *self);

    /* cross += Y' W'. It may be put off until the last block. */
    void (*add_cross)(products *self, size_t first, size_t position, matrix W, matrix cross);

    /* grad_psi += grad_cross' Y', with the same grad_cross for all blocks. */
    void (*add_gradient)(products *self, size_t first, size_t position, matrix grad_cross,
                         matrix grad_psi);
} products_kind;

struct products {
    const products_kind *kind;
};

/* Null if the pool has failed. */
typedef products *products_builder(const build_context *build, const targets *Y, size_t lanes);

products_builder dense_products, sparse_products;

static inline products *products_for(const build_context *build, const targets *Y, size_t lanes) {
    return (table_is_sparse(Y->data) ? sparse_products : dense_products)(build, Y, lanes);
}
