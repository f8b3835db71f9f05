#include "linalg/grid.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/fortran.h"

grid *grid_open(const comm *ranks, pool *memory) {
    grid *layout = pool_take(memory, 1, sizeof *layout);
    if (!comm_least(ranks, layout != NULL) || !layout)
        return NULL;
    int rows = (int)sqrt(ranks->size);
    while (ranks->size % rows != 0)
        rows--;
    int columns = ranks->size / rows, row, column, context = ranks->handle;
    blacs_gridinit_(&context, "R", &rows, &columns);
    /* Else its trees add messages in the order of their arrival, and no two runs round alike. */
    static const int repeatable_topologies = 15, yes = 1;
    blacs_set_(&context, &repeatable_topologies, &yes);
    blacs_gridinfo_(&context, &rows, &columns, &row, &column);
    *layout = (grid){.ranks = ranks,
                     .context = context,
                     .down = {(size_t)column, (size_t)columns},
                     .across = {(size_t)row, (size_t)rows}};
    return layout;
}

void grid_close(grid *layout) {
    if (layout)
        blacs_gridexit_(&layout->context);
}

matrix matrix_take(pool *memory, const grid *layout, size_t rows, size_t columns) {
    const size_t height = layout ? axis_count(layout->down, rows) : rows;
    const size_t stride = max_size(1, layout ? axis_count(layout->across, columns) : columns);
    return (matrix){.at = pool_doubles(memory, height, stride),
                    .rows = rows,
                    .columns = columns,
                    .stride = stride,
                    .grid = layout};
}

static void copy_blocks(matrix part, matrix whole, bool into_whole) {
    const grid_axis down = part.grid->down, across = part.grid->across;
    const size_t height = axis_count(down, part.rows), width = axis_count(across, part.columns);
    for (size_t i = 0; i < height; i++)
        for (size_t j = 0; j < width; j += GRID_BLOCK) {
            double *mine = part.at + i * part.stride + j;
            double *all = whole.at + axis_global(down, i) * whole.stride + axis_global(across, j);
            memcpy(into_whole ? all : mine, into_whole ? mine : all,
                   min_size(GRID_BLOCK, width - j) * sizeof *all);
        }
}

void matrix_distribute(matrix whole, matrix part) {
    if (part.grid)
        copy_blocks(part, whole, false);
    else
        matrix_copy(whole, part);
}

void matrix_collect(matrix part, matrix whole) {
    if (!part.grid) {
        matrix_copy(part, whole);
        return;
    }
    memset(whole.at, 0, whole.rows * whole.columns * sizeof *whole.at);
    copy_blocks(part, whole, true);
    comm_sum(part.grid->ranks, whole.at, whole.rows * whole.columns);
}
