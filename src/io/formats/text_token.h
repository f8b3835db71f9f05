/* What one token of delimited text spells. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { TOKEN_EMPTY, TOKEN_MISSING, TOKEN_NUMBER, TOKEN_INFINITE, TOKEN_WORD } token_kind;

/* A set of decimal marks. The other mark may then group thousands, so "1,234" fits both. */
typedef enum { MARK_POINT = 1, MARK_COMMA = 2, MARK_EITHER = 3 } decimal_marks;

typedef struct {
    const char *text; /* ends with a NUL */
    size_t length;
    token_kind kind;
    decimal_marks marks; /* under which a number is well formed */
    bool digits_only;    /* a number with no mark and no exponent */
    bool quoted;
} token;

/* Sets `kind`, `marks` and `digits_only` from the text. */
void token_classify(token *item);

/* Whether the token is `word`, which is given in small letters, in any case. */
bool token_spells(const token *item, const char *word);

/* A number with no decimal comma and no grouping. */
bool token_is_plain_number(const token *item);

/* A whole number from 0 to `most`, however it is spelt: R writes 1e+05. */
bool token_is_count(const token *item, uint64_t most, uint64_t *count);

/* "ID", "gene", "sample_id" and the like, which stand above names. */
bool token_heads_names(const token *item);

/* Words such as 12%, $5, (3.5) and 1 200. */
bool token_resembles_number(const token *item);

/* "Total", "Mean" and the like, in any case. */
bool token_names_a_total(const token *item);

/* Of a number, under one of its marks; correctly rounded. */
double token_value(const token *item, decimal_marks mark);

/* Before the file's mark is known. */
static inline double token_likely_value(const token *item) {
    return token_value(item, item->marks & MARK_POINT ? MARK_POINT : MARK_COMMA);
}
