/* The first pass over a text table: what its columns hold, with next to nothing converted. Local.
 */
#pragma once

#include "base/pool.h"
#include "io/formats/text_dialect.h"

typedef struct {
    uint64_t numbers, words, fractions; /* fractions: numbers that are not digits only */
    uint64_t quoted_numbers, infinities;
    uint64_t near_numbers; /* words that resemble numbers */
    uint64_t word_line;    /* of the first word */
    size_t longest;
    bool repeats_first; /* a word that the first record has there too */
} column_tally;

/* A column is what most of its tokens are; the second pass refuses the others by line. Names may
 * well be whole numbers, but seldom have decimals. */
static inline bool column_is_text(const column_tally *column) {
    return column->words > column->numbers && column->words > 8 * column->fractions;
}

/* The numbers at the top left of a table, for telling names that are numbers from data. */
enum { CORNER_SIZE = 64 };

/* The first record is kept aside: whether it is a header depends on all the others. */
typedef struct {
    const char *path;
    bool transposed, may_lack_numbers;
    text_dialect dialect;
    record first;
    column_tally *columns; /* [dialect.tokens] */
    size_t width;          /* up to the last column that holds anything */
    double *corner;        /* [CORNER_SIZE, CORNER_SIZE], row 0 for `first`; NaN but for numbers */
    uint64_t rows, second_line, last_line;
    uint64_t gaps_before, gaps_after; /* lines of only separators, around `rows` */
    uint64_t comments;
    uint64_t total_line; /* of the last row, if it is named like a total */
    uint64_t label_rows; /* only when transposed; not among `rows` */
    size_t longest_label;
    uint64_t narrowest_line;
    size_t narrowest;
    bool counts_up; /* the first column is 0, 1, 2, ... or 1, 2, 3, ... */
    /* Numbers that only one decimal mark fits, and those like 1,234 and 1.234 that both do. */
    uint64_t point_votes, comma_votes, unsure_points, unsure_commas;
    uint64_t unsure_line;
    const char *unsure_text;
} text_survey;

/* `survey` comes with its path, its two flags and its dialect. */
status survey_text(record_reader *reader, text_survey *survey, pool *memory, failure *error);

/* Adds a row to the tallies; for a first record that turns out to be data. */
void survey_tally(text_survey *survey, const record *row, pool *memory);

/* A comment; or a line about the samples, when they are not the observations. */
bool survey_passes_over(const text_survey *survey, const record *row);

/* A transposed table's labels lie in rows. */
bool survey_is_label_row(const text_survey *survey, const record *row);

status survey_refuse_ragged(const text_survey *survey, uint64_t line, size_t tokens,
                            size_t expected, failure *error);
