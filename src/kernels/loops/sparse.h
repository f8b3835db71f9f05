/* Products with sparse rows. A row's own numbers stay in registers while its entries go by. The
 * array with a row for each column is too large for the cache, so the block is taken a panel of
 * columns at a time. */
#pragma once

#include "base/numbers.h"
#include "kernels/kernels.h"
#include "kernels/loops/vector.h"

enum {
    VECTORS_A_LINE = CACHE_LINE / WIDTH,
    PANEL_BYTES = 384 << 10, /* half of a usual L2 cache, or a little less */
    LEAST_RUN = 8,           /* a row's mean entries in a panel: with fewer, panels do not pay */
    ROWS_AHEAD = 4
};

/* A row's run in a panel is too short for the processor to foresee. */
INLINE void prefetch_run(const sparse_block *block, size_t row) {
    const size_t next = block->cursors[row];
    UNROLLED for (size_t i = 0; i < 3; i++) __builtin_prefetch(block->values + next + 8 * i, 0, 0);
    UNROLLED for (size_t i = 0; i < 2; i++)
        __builtin_prefetch(block->columns + next + 16 * i, 0, 0);
}

/* Takes each row on from its cursor up to `end_column`, for `lines` of the width. */
INLINE void run_panel(const sparse_block *block, size_t end_column, double *by_row,
                      double *by_column, size_t lines, bool is_cross) {
    const size_t vectors = lines * VECTORS_A_LINE, width = block->width;
    const uint32_t *columns = block->columns;
    const double *values = block->values, *shifts = block->shifts;
    for (size_t n = 0; n < block->rows; n++) {
        prefetch_run(block, min_size(n + ROWS_AHEAD, block->rows - 1));
        vector *row = (vector *)(by_row + n * width), held[LINES_AT_ONCE * VECTORS_A_LINE];
        UNROLLED for (size_t v = 0; v < vectors; v++) held[v] = row[v];
        size_t i = block->cursors[n];
        for (const size_t end = block->starts[n + 1]; i < end && columns[i] < end_column; i++) {
            const double entry = values[i] - shifts[columns[i]];
            vector *column = (vector *)(by_column + columns[i] * width);
            if (is_cross)
                UNROLLED for (size_t v = 0; v < vectors; v++) column[v] += entry * held[v];
            else
                UNROLLED for (size_t v = 0; v < vectors; v++) held[v] += entry * column[v];
        }
        block->cursors[n] = i;
        if (!is_cross)
            UNROLLED for (size_t v = 0; v < vectors; v++) row[v] = held[v];
    }
}

INLINE void run_strip(const sparse_block *block, double *by_row, double *by_column, size_t lines,
                      bool is_cross) {
    const size_t D = block->column_count, entries = block->starts[block->rows] - block->starts[0];
    const size_t panels = 1 + min_size(D * lines * CACHE_LINE * sizeof(double) / PANEL_BYTES,
                                       entries / (block->rows * LEAST_RUN));
    for (size_t n = 0; n < block->rows; n++)
        block->cursors[n] = block->starts[n];
    for (size_t panel = 1; panel <= panels; panel++) {
        UNROLLED for (size_t fixed = 1; fixed <= LINES_AT_ONCE; fixed++) {
            if (lines == fixed) /* so each count is compiled on its own */
                run_panel(block, D * panel / panels, by_row, by_column, fixed, is_cross);
        }
    }
}

/* In equal strips of the width, each of which fits in the registers. */
INLINE void run_block(const sparse_block *block, double *by_row, double *by_column, bool is_cross) {
    const size_t lines = block->width / CACHE_LINE,
                 strips = (lines + LINES_AT_ONCE - 1) / LINES_AT_ONCE;
    for (size_t strip = 0; block->rows > 0 && strip < strips; strip++) {
        const size_t first = lines * strip / strips, end = lines * (strip + 1) / strips;
        run_strip(block, by_row + first * CACHE_LINE, by_column + first * CACHE_LINE, end - first,
                  is_cross);
    }
}

static void add_sparse_product(const sparse_block *block, const double *by_column, double *by_row) {
    run_block(block, by_row, (double *)by_column, false);
}

static void add_sparse_cross(const sparse_block *block, const double *by_row, double *by_column) {
    run_block(block, (double *)by_row, by_column, true);
}
