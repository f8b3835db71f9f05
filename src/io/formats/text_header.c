#include "io/formats/text_header.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TOO_MANY_TO_RISE_BY_CHANCE = 8 };

/* The first record's cells that stand above columns of numbers. */
typedef struct {
    size_t words, numbers;
    bool quoted;     /* its numbers are, and those below are not */
    bool whole;      /* its numbers are digits only */
    bool rising;     /* like years or wavelengths */
    bool from_zero;  /* 0, 1, 2, ...: pandas' default names */
    bool stands_out; /* whole, above columns that are mostly not */
} evidence;

/* From column `start` on, the record being `shift` cells short. */
static evidence weigh(const text_survey *survey, size_t start, size_t shift) {
    evidence seen = {.quoted = true, .whole = true, .rising = true, .from_zero = true};
    double last = -INFINITY;
    uint64_t numbers_below = 0, fractions_below = 0;
    for (size_t i = start; i < survey->dialect.cells; i++) {
        const cell *item = record_cell(&survey->first, i - shift);
        const column_tally *column = &survey->columns[i];
        if (column_is_text(column))
            continue;
        seen.words += item->kind == CELL_WORD;
        if (item->kind != CELL_NUMBER)
            continue;
        const double value = cell_value(item, item->marks & MARK_POINT ? MARK_POINT : MARK_COMMA);
        seen.quoted &= item->quoted && column->quoted_numbers == 0 && !strchr(item->text, ',');
        seen.whole &= item->digits_only;
        seen.rising &= value > last;
        seen.from_zero &= item->digits_only && value == (double)seen.numbers;
        seen.numbers++;
        last = value;
        numbers_below += column->numbers;
        fractions_below += column->fractions;
    }
    seen.quoted &= numbers_below > 0;
    seen.from_zero &= seen.numbers > 0;
    seen.stands_out = seen.whole && 2 * fractions_below > numbers_below;
    return seen;
}

static bool plainly_names(evidence seen) {
    return seen.words > seen.numbers || (seen.numbers > 0 && seen.quoted);
}

static status judge_short(const text_survey *survey, header_kind *kind, failure *error) {
    const record *first = &survey->first;
    const column_tally *leading = &survey->columns[0];
    const evidence seen = weigh(survey, 1, 1);
    const bool quoted = leading->quoted_numbers > 0 && survey->columns[1].quoted_numbers == 0;
    const bool has_row_names = column_is_text(leading) || quoted || survey->counts_up;
    *kind = HEADER_SHORT;
    if (!plainly_names(seen) && !(has_row_names && seen.from_zero && seen.words == 0))
        return survey_refuse_ragged(survey, first->line, first->count, survey->width, error);
    if (has_row_names || (leading->fractions == 0 && survey->width > 2))
        return STATUS_OK;
    if (survey->width == 2 && (leading->fractions > 0 || survey->columns[1].fractions > 0)) {
        *kind = HEADER_TITLE;
        return STATUS_OK;
    }
    failure_describe(error,
                     "%s, line %" PRIu64 ": the header is one name short of the %zu cells "
                     "on line %" PRIu64 ", and the first column does not look like row names",
                     survey->path, first->line, survey->width, survey->second_line);
    failure_hint(error, "name every column, leaving the first name empty above row names; "
                        "a single column with decimal commas needs decimal points");
    return STATUS_BAD_INPUT;
}

/* An empty first cell: the corner above row names, or a missing cell of the first row. */
static header_kind judge_cornered(const text_survey *survey, const logger *log) {
    const evidence seen = weigh(survey, 1, 0);
    const column_tally *leading = &survey->columns[0];
    if (plainly_names(seen) || column_is_text(leading) ||
        (seen.from_zero && leading->longest > 0) || (survey->counts_up && survey->rows > 2))
        return HEADER_CORNERED;
    if (seen.words == 0 && leading->numbers == survey->rows && seen.numbers > 0)
        log_warning(log,
                    "%s, line %" PRIu64 " was read as data with a missing first cell; if it "
                    "is a header, put its names in quotes",
                    survey->path, survey->first.line);
    return HEADER_NONE;
}

static header_kind judge_full(const text_survey *survey, const logger *log) {
    const record *first = &survey->first;
    const evidence seen = weigh(survey, 0, 0);
    if (first->commented || (plainly_names(seen) && (seen.numbers == 0 || seen.quoted)))
        return HEADER_PLAIN;
    const bool led_by_word = first->cells[0].kind == CELL_WORD;
    const bool a_series = seen.rising && seen.numbers >= 2;
    const bool half_words = seen.words > 0 && seen.words == seen.numbers;
    const bool named_series = a_series && (led_by_word || (seen.from_zero && seen.numbers > 2));
    if (plainly_names(seen) || (seen.stands_out && (half_words || named_series))) {
        log_warning(log,
                    "%s, line %" PRIu64
                    " was read as a header, though it holds numbers; if it is data, "
                    "put a header above it",
                    survey->path, first->line);
        return HEADER_PLAIN;
    }
    if (a_series && seen.words == 0 &&
        (seen.from_zero || seen.stands_out || (seen.whole && led_by_word) ||
         seen.numbers >= TOO_MANY_TO_RISE_BY_CHANCE))
        log_warning(log,
                    "%s, line %" PRIu64 " was read as data; if it is a header, put its "
                    "names in quotes",
                    survey->path, first->line);
    return HEADER_NONE;
}

status header_judge(const text_survey *survey, const logger *log, header_kind *kind,
                    failure *error) {
    const record *first = &survey->first;
    if (first->used > survey->dialect.cells)
        return survey_refuse_ragged(survey, first->line, first->count, survey->dialect.cells,
                                    error);
    if (survey->rows == 0) { /* a file of one line */
        *kind = plainly_names(weigh(survey, 0, 0)) && !weigh(survey, 1, 0).numbers ? HEADER_PLAIN
                                                                                   : HEADER_NONE;
        return STATUS_OK;
    }
    if (first->used + 1 == survey->width && first->count < survey->dialect.cells)
        return judge_short(survey, kind, error);
    if (first->count < survey->width)
        return survey_refuse_ragged(survey, first->line, first->count, survey->width, error);
    /* pandas calls its own empty corner "Unnamed: 0" when it reads a file and saves it again. */
    if (first->used > 1 && strcmp(first->cells[0].text, "Unnamed: 0") == 0)
        *kind = HEADER_CORNERED;
    else if (first->used > 1 && first->cells[0].kind == CELL_EMPTY)
        *kind = judge_cornered(survey, log);
    else
        *kind = judge_full(survey, log);
    return STATUS_OK;
}
