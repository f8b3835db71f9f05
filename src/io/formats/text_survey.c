#include "io/formats/text_survey.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

status survey_refuse_ragged(const text_survey *survey, uint64_t line, size_t tokens,
                            size_t expected, failure *error) {
    failure_describe(error, "%s, line %" PRIu64 ": %zu %s, where the other rows have %zu",
                     survey->path, line, tokens, text_entries(tokens), expected);
    const char separator = survey->dialect.separator;
    if (separator == ' ')
        failure_hint(error, "entries were split at spaces: write NA for a missing one, and put "
                            "quotes around names that hold spaces");
    else if (separator == '\t')
        failure_hint(error, "entries were split at tabs; a missing one is empty or NA");
    else
        failure_hint(error, "entries were split at '%c'; a missing one is empty or NA", separator);
    return STATUS_BAD_INPUT;
}

bool survey_passes_over(const text_survey *survey, const record *row) {
    return row->commented ||
           (!survey->transposed && row->count > 0 && row->line <= survey->dialect.last_label_line);
}

bool survey_is_label_row(const text_survey *survey, const record *row) {
    if (!survey->transposed)
        return false;
    if (survey->dialect.format)
        return row->line <= survey->dialect.last_label_line;
    size_t words = 0;
    for (size_t i = 1; i < row->used; i++) {
        if (row->tokens[i].kind == TOKEN_NUMBER)
            return false;
        words += row->tokens[i].kind == TOKEN_WORD;
    }
    return 2 * words >= row->count;
}

static void vote_on_mark(text_survey *survey, const token *number, uint64_t line, pool *memory) {
    survey->point_votes += number->marks == MARK_POINT;
    survey->comma_votes += number->marks == MARK_COMMA;
    if (number->marks != MARK_EITHER)
        return;
    const bool comma = strchr(number->text, ','), point = strchr(number->text, '.');
    if ((comma && survey->unsure_commas == 0) || (point && !survey->unsure_text)) {
        survey->unsure_line = line;
        survey->unsure_text = pool_copy_text(memory, number->text);
    }
    survey->unsure_commas += comma;
    survey->unsure_points += point;
}

static void keep_in_corner(text_survey *survey, const record *row, uint64_t place) {
    for (size_t i = 0; place < CORNER_SIZE && i < min_size(row->used, CORNER_SIZE); i++)
        if (row->tokens[i].kind == TOKEN_NUMBER)
            survey->corner[place * CORNER_SIZE + i] = token_likely_value(&row->tokens[i]);
}

void survey_tally(text_survey *survey, const record *row, pool *memory) {
    survey->width = max_size(survey->width, row->used);
    if (row->count < survey->narrowest) {
        survey->narrowest = row->count;
        survey->narrowest_line = row->line;
    }
    if (survey_is_label_row(survey, row)) {
        survey->label_rows++;
        for (size_t i = 0; i < row->used; i++)
            survey->longest_label = max_size(survey->longest_label, row->tokens[i].length);
        return;
    }
    survey->rows++;
    keep_in_corner(survey, row, row == &survey->first ? 0 : survey->rows);
    for (size_t i = 0; i < row->used; i++) {
        const token *item = &row->tokens[i];
        column_tally *column = &survey->columns[i];
        column->longest = max_size(column->longest, item->length);
        column->infinities += item->kind == TOKEN_INFINITE;
        if (item->kind == TOKEN_WORD) {
            if (column->words++ == 0)
                column->word_line = row->line;
            column->repeats_first |= strcmp(item->text, record_token(&survey->first, i)->text) == 0;
            column->near_numbers += token_resembles_number(item);
        }
        if (item->kind != TOKEN_NUMBER)
            continue;
        column->numbers++;
        column->quoted_numbers += item->quoted;
        column->fractions += !item->digits_only;
        if (!item->digits_only)
            vote_on_mark(survey, item, row->line, memory);
    }
}

static status check_quotes(const text_survey *survey, const record *row, failure *error) {
    if (!row->bad_quotes || row->commented)
        return STATUS_OK;
    failure_describe(error,
                     "%s, line %" PRIu64 ": a quote is never closed, or lies inside an entry",
                     survey->path, row->line);
    failure_hint(error, "put quotes around the whole entry, and write a quote inside it twice");
    return STATUS_BAD_INPUT;
}

static status keep_first(record_reader *reader, text_survey *survey, pool *memory, failure *error) {
    record row;
    TRY(records_next(reader, &row, error));
    TRY(check_quotes(survey, &row, error));
    size_t bytes = 0;
    for (size_t i = 0; i < row.count; i++)
        bytes += row.tokens[i].length + 1;
    token *tokens = pool_take(memory, row.count, sizeof *tokens);
    char *texts = pool_take(memory, bytes, 1);
    TRY(pool_check(memory, error));
    for (size_t i = 0; i < row.count; texts += tokens[i++].length + 1) {
        tokens[i] = row.tokens[i];
        tokens[i].text = memcpy(texts, row.tokens[i].text, row.tokens[i].length + 1);
    }
    survey->first = row;
    survey->first.tokens = tokens;
    return STATUS_OK;
}

static void follow_count(text_survey *survey, const token *leading, double *expected) {
    if (!survey->counts_up)
        return;
    const double value = leading->digits_only ? token_value(leading, MARK_POINT) : -1;
    survey->counts_up = survey->second_line ? value == *expected : value == 0 || value == 1;
    *expected = value + 1;
}

status survey_text(record_reader *reader, text_survey *survey, pool *memory, failure *error) {
    const text_dialect *dialect = &survey->dialect;
    survey->columns = pool_take(memory, dialect->tokens, sizeof *survey->columns);
    survey->corner = pool_doubles(memory, CORNER_SIZE, CORNER_SIZE);
    TRY(pool_check(memory, error));
    for (size_t i = 0; i < CORNER_SIZE * CORNER_SIZE; i++)
        survey->corner[i] = NAN;
    survey->narrowest = SIZE_MAX;
    survey->counts_up = true;
    TRY(records_rewind(reader, dialect->separator, dialect->first_line, error));
    TRY(keep_first(reader, survey, memory, error));
    for (double expected = 0;;) {
        record row;
        TRY(records_next(reader, &row, error));
        TRY(check_quotes(survey, &row, error));
        if (row.count == 0)
            return pool_check(memory, error);
        if (survey_passes_over(survey, &row)) {
            survey->comments++;
        } else if (row.used == 0) {
            ++*(survey->second_line ? &survey->gaps_after : &survey->gaps_before);
        } else if (row.used > dialect->tokens) {
            return survey_refuse_ragged(survey, row.line, row.count, dialect->tokens, error);
        } else {
            follow_count(survey, &row.tokens[0], &expected);
            survey_tally(survey, &row, memory);
            survey->total_line = token_names_a_total(&row.tokens[0]) ? row.line : 0;
            survey->rows += survey->gaps_after;
            survey->gaps_after = 0;
            survey->last_line = row.line;
            if (!survey->second_line)
                survey->second_line = row.line;
        }
    }
}
