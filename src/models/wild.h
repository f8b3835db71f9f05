/* Cells so far from the rest of their column that they would rule a fit: a code such as -9999, a
 * slipped decimal point, a failed sample (docs/inputs.md). */
#pragma once

#include <math.h>

#include "io/table.h"

/* A column without its wild cells. */
typedef struct {
    double least, most; /* a cell outside these is wild */
    double mean, spread;
} tame_column;

typedef struct {
    tame_column *columns; /* [D]; null if no cell is wild */
    size_t *wild_zeros;   /* the columns in which 0 is wild */
    size_t wild_zero_count;
    char warning[1200]; /* names the worst; empty if no cell is wild */
} wild_cells;

/* How much a column counts for in the fit. */
typedef enum { WEIGH_AS_THEY_ARE, WEIGH_STANDARDIZED, WEIGH_EACH_ALONE } wild_weighing;

/* The same for any rank count. Collective. */
status wild_find(const comm *ranks, const table *rows, wild_weighing weighing, pool *memory,
                 wild_cells *out, failure *error);

static inline bool wild_any(const wild_cells *found) {
    return found && found->columns;
}

static inline bool wild_is(const wild_cells *found, size_t column, double cell) {
    return wild_any(found) &&
           (cell < found->columns[column].least || cell > found->columns[column].most);
}

/* Of local row `row`. Local. */
bool wild_in_row(const wild_cells *found, const table *rows, size_t row);

/* A column's spread without its wild cells, given that with them. */
static inline double wild_tame_spread(const wild_cells *found, size_t column, double spread) {
    return wild_any(found) ? fmin(spread, found->columns[column].spread) : spread;
}
