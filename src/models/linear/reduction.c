#include "models/linear/reduction.h"

#include "base/numbers.h"
#include "linalg/decompose.h"

reduction reduction_create(size_t width, pool *memory) {
    return (reduction){.L = mat(pool_doubles(memory, width, width), width, width),
                       .block = pool_doubles(memory, width, REDUCTION_BLOCK)};
}

/* Up a binary tree to the root, and back to all. Columns travel a block at a time, so that no rank
 * holds two triangles. */
bool reduction_merge(const reduction *self, const comm *ranks) {
    const matrix L = self->L;
    bool done = true;
    for (int gap = 1; gap < ranks->size && ranks->rank % gap == 0; gap *= 2) {
        const bool sends = ranks->rank / gap % 2 == 1;
        if (!sends && ranks->rank + gap >= ranks->size)
            continue;
        for (size_t first = 0; first < L.columns; first += REDUCTION_BLOCK) {
            const matrix B = reduction_block(self, min_size(REDUCTION_BLOCK, L.columns - first));
            const size_t bytes = B.rows * B.columns * sizeof *B.at;
            if (sends) {
                matrix_copy(mat_strided(L.at + first, B.rows, B.columns, L.stride), B);
                comm_send(ranks, ranks->rank - gap, B.at, bytes);
            } else {
                comm_receive(ranks, ranks->rank + gap, B.at, bytes);
                done = matrix_absorb(L, B) && done;
            }
        }
    }
    for (size_t i = 0; i < L.rows; i++)
        comm_broadcast(ranks, L.at + i * L.stride, (i + 1) * sizeof *L.at);
    return done;
}
