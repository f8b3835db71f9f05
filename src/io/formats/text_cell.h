/* What one cell of delimited text spells. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Whether the cell is `word`, which is given in small letters, in any case. */
bool cell_spells(const cell *item, const char *word);

/* A number with no decimal comma and no grouping. */
bool cell_is_plain_number(const cell *item);

/* A whole number from 0 to `most`, however it is spelt: R writes 1e+05. */
bool cell_is_count(const cell *item, uint64_t most, uint64_t *count);

/* "ID", "gene", "sample_id" and the like, which stand above names. */
bool cell_heads_names(const cell *item);

/* Words such as 12%, $5, (3.5) and 1 200. */
bool cell_resembles_number(const cell *item);

/* "Total", "Mean" and the like, in any case. */
bool cell_names_a_total(const cell *item);

/* Of a number, under one of its marks; correctly rounded. */
double cell_value(const cell *item, decimal_marks mark);

/* Before the file's mark is known. */
static inline double cell_likely_value(const cell *item) {
    return cell_value(item, item->marks & MARK_POINT ? MARK_POINT : MARK_COMMA);
}
