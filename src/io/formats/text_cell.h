/* What one cell of delimited text spells. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { CELL_EMPTY, CELL_MISSING, CELL_NUMBER, CELL_INFINITE, CELL_WORD } cell_kind;

/* A set of decimal marks. The other mark may then group thousands, so "1,234" fits both. */
typedef enum { MARK_POINT = 1, MARK_COMMA = 2, MARK_EITHER = 3 } decimal_marks;

typedef struct {
    const char *text; /* ends with a NUL */
    size_t length;
    cell_kind kind;
    decimal_marks marks; /* under which a number is well formed */
    bool digits_only;    /* a number with no mark and no exponent */
    bool quoted;
} cell;

/* Sets `kind`, `marks` and `digits_only` from the text. */
void cell_classify(cell *item);

/* Words such as 12%, $5, (3.5) and 1 200. */
bool cell_resembles_number(const cell *item);

/* "Total", "Mean" and the like, in any case. */
bool cell_names_a_total(const cell *item);

/* Of a number, under one of its marks; correctly rounded. */
double cell_value(const cell *item, decimal_marks mark);
