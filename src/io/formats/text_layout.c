#include "io/formats/text_layout.h"

#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "io/formats/text_header.h"
#include "io/formats/text_published.h"

enum { MADE_UP_NAME_BYTES = 32 /* "column 12" */, TOO_MANY_TO_COUNT_BY_CHANCE = 5 };

const char *layout_column_name(const text_layout *layout, size_t column) {
    if (!layout->has_header || column < layout->header_shift)
        return "";
    return record_token(&layout->survey.first, column - layout->header_shift)->text;
}

phrase layout_column_phrase(const text_layout *layout, size_t column) {
    const char *name = layout_column_name(layout, column);
    return *name ? quote_text(name) : text_name_or_number(&(text_list){0}, column);
}

static void assign_roles(text_layout *layout, header_kind header, const logger *log) {
    const text_survey *survey = &layout->survey;
    for (size_t i = 0; i < layout->width; i++) {
        const bool text = survey->dialect.format ? i < survey->dialect.text_columns
                                                 : column_is_text(&survey->columns[i]);
        layout->roles[i] = text ? COLUMN_TEXT : COLUMN_NUMBERS;
    }
    const token *name = record_token(&survey->first, layout->has_header ? 0 : SIZE_MAX);
    if (header == HEADER_CORNERED || header == HEADER_SHORT || layout->roles[0] == COLUMN_TEXT ||
        header_judge_first_column(survey, name, log))
        layout->roles[0] = COLUMN_ROW_NAMES;
}

static void keep_as_text(const table_request *request, text_layout *layout) {
    enum { DIGITS_OF_2_TO_53 = 16 };
    if (!request->keeps_text || request->transpose)
        return;
    for (size_t i = 0; i < layout->width; i++) {
        const column_tally *column = &layout->survey.columns[i];
        const column_flaw flaw =
            column->infinities || (column->words && column->numbers) ? FLAW_MIXED
            : column->numbers && !column->fractions && column->longest >= DIGITS_OF_2_TO_53
                ? FLAW_LONG
                : FLAW_NONE;
        layout->is_mixed[i] =
            layout->roles[i] != COLUMN_ROW_NAMES && (layout->has_header || flaw == FLAW_LONG) &&
            request->keeps_text(request->context, layout_column_name(layout, i), flaw);
        if (layout->is_mixed[i])
            layout->roles[i] = COLUMN_TEXT;
    }
}

static status refuse_no_rows(const text_survey *survey, failure *error) {
    const char *format = survey->dialect.format;
    failure_describe(error, "%s%s%s%s has no rows of numbers", survey->path, format ? ", " : "",
                     format ? format : "", format ? "," : "");
    if (survey->dialect.has_closing_line)
        failure_hint(error,
                     "GEO keeps the counts of a sequencing series in its supplementary files");
    return STATUS_BAD_INPUT;
}

static size_t entry_width(size_t longest) {
    return longest ? min_size(longest, LIMIT_NAME_BYTES) + 1 : 0;
}

static status measure(const table_request *request, text_layout *layout, failure *error) {
    const text_survey *survey = &layout->survey;
    stored_shape *shape = &layout->shape;
    size_t longest_name = 0, longest_label = survey->longest_label, text_columns = 0;
    uint64_t numbers = 0;
    for (size_t i = 0; i < layout->width; i++) {
        const size_t name_bytes = strlen(layout_column_name(layout, i));
        if (name_bytes > LIMIT_NAME_BYTES)
            return REFUSE(error,
                          "%s, line %" PRIu64 ": name %zu is longer than the limit of %llu bytes",
                          request->path, survey->first.line, i + 1, LIMIT_NAME_BYTES);
        longest_name = max_size(longest_name, name_bytes);
        if (layout->roles[i] == COLUMN_ROW_NAMES) {
            shape->row_name_width = entry_width(survey->columns[i].longest);
        } else if (layout->roles[i] == COLUMN_TEXT) {
            text_columns++;
            longest_label = max_size(longest_label, survey->columns[i].longest);
        } else {
            shape->columns++;
            numbers += survey->columns[i].numbers;
        }
    }
    if (survey->rows == 0)
        return refuse_no_rows(survey, error);
    shape->may_lack_numbers = survey->may_lack_numbers;
    if (!shape->may_lack_numbers && (shape->columns == 0 || (numbers == 0 && text_columns > 0))) {
        failure_describe(error, "%s has no column of numbers", request->path);
        failure_hint(error, "entries must be plain numbers with no units, between commas, "
                            "semicolons, tabs or spaces");
        return STATUS_BAD_INPUT;
    }
    shape->rows = survey->rows;
    shape->column_name_width = entry_width(longest_name);
    shape->labels = request->transpose ? survey->label_rows : text_columns;
    shape->label_width = entry_width(longest_label);
    shape->label_name_width = entry_width(
        max_size(request->transpose ? longest_label : longest_name, MADE_UP_NAME_BYTES));
    if (request->transpose && text_columns > 0)
        log_note(request->log, "%s: %zu text column%s of the file left out", request->path,
                 text_columns, text_plural(text_columns));
    return STATUS_OK;
}

/* One mark serves the whole file. Numbers like 1,234 follow the others, or else the separator. */
static status choose_mark(const table_request *request, text_layout *layout, failure *error) {
    const text_survey *survey = &layout->survey;
    const bool semicolons = survey->dialect.separator == ';';
    const bool voted = survey->point_votes + survey->comma_votes > 0;
    const bool comma =
        voted ? survey->comma_votes > survey->point_votes : survey->unsure_commas > 0;
    layout->mark = comma ? MARK_COMMA : MARK_POINT;
    if (!voted && comma && (!semicolons || survey->unsure_points > 0)) {
        failure_describe(error,
                         "%s, line %" PRIu64 ": the comma in %s may mark decimals or thousands",
                         request->path, survey->unsure_line, quote_text(survey->unsure_text).text);
        failure_hint(error, "save the table with decimal points and no thousands separators");
        return STATUS_BAD_INPUT;
    }
    if (comma ? survey->unsure_points : survey->unsure_commas)
        log_warning(request->log, "%s has decimal %s, so a number like %s was read as 1234",
                    request->path, comma ? "commas" : "points", comma ? "1.234" : "1,234");
    else if (!voted && semicolons && survey->unsure_text)
        log_warning(request->log,
                    "%s, line %" PRIu64 ": the mark in %s was read as a decimal mark, "
                    "not as a thousands separator",
                    request->path, survey->unsure_line, quote_text(survey->unsure_text).text);
    return STATUS_OK;
}

static void log_skipped(const table_request *request, const text_layout *layout,
                        header_kind header) {
    const text_survey *survey = &layout->survey;
    const bool titled = header == HEADER_TITLE;
    if (titled || survey->dialect.title_line)
        log_note(request->log, "%s: title skipped; the table starts on line %" PRIu64,
                 request->path, titled ? layout->data_line : survey->first.line);
    const uint64_t gaps = survey->gaps_after + (header == HEADER_NONE ? 0 : survey->gaps_before);
    if (gaps)
        log_note(request->log,
                 "%s: %" PRIu64 " line%s of only separators skipped before or after the data",
                 request->path, gaps, text_plural(gaps));
    if (survey->comments)
        log_note(request->log, "%s: %" PRIu64 " comment line%s skipped", request->path,
                 survey->comments, text_plural(survey->comments));
}

/* What was read by the rules, but may not be what the user meant. One warning of each kind. */
static void warn_of_doubts(const table_request *request, const text_layout *layout) {
    const text_survey *survey = &layout->survey;
    bool told_unnamed = !layout->has_header, told_near = survey->dialect.format != NULL;
    for (size_t i = 0; i < layout->width; i++) {
        const column_tally *column = &survey->columns[i];
        const bool numbers = layout->roles[i] == COLUMN_NUMBERS;
        if (numbers && !told_unnamed && !*layout_column_name(layout, i)) {
            log_warning(request->log, "%s: column %zu has no name, and was read as data",
                        request->path, i + 1);
            told_unnamed = true;
        }
        if (!numbers && !told_near && 2 * column->near_numbers > column->words) {
            log_warning(request->log,
                        "%s: column %s was read as text; if it is data, save it as plain "
                        "numbers, with no units, brackets or spaces",
                        request->path, layout_column_phrase(layout, i).text);
            told_near = true;
        }
    }
    if (survey->counts_up && survey->rows >= TOO_MANY_TO_COUNT_BY_CHANCE && layout->width > 1 &&
        layout->roles[0] == COLUMN_NUMBERS)
        log_note(request->log,
                 "%s: column %s counts the rows, and was read as data; an empty name "
                 "above it would make it the row names",
                 request->path, layout_column_phrase(layout, 0).text);
    if (survey->dialect.title_may_be_header && layout->has_header)
        log_warning(request->log,
                    "%s, line %" PRIu64 " was read as the header, and the line above as a title; "
                    "if that one holds the names, delete this one",
                    request->path, survey->first.line);
    if (!layout->has_header && layout->data_line == survey->first.line && layout->width > 2 &&
        survey->first.used == 1 && survey->first.tokens[0].kind == TOKEN_WORD)
        log_warning(request->log,
                    "%s, line %" PRIu64
                    " was read as a row of missing entries; delete it if it is a title",
                    request->path, survey->first.line);
    if (survey->total_line && layout->roles[0] == COLUMN_ROW_NAMES)
        log_warning(request->log,
                    "%s, line %" PRIu64 " is named like a summary of the rows above, "
                    "and was read as data; delete it if it is one",
                    request->path, survey->total_line);
}

static status find_dialect(record_reader *reader, text_survey *survey, failure *error) {
    text_dialect *dialect = &survey->dialect;
    static published_format *const formats[] = {dialect_of_geo, dialect_of_gct};
    for (size_t i = 0; i < COUNT_OF(formats) && !dialect->format; i++)
        TRY(formats[i](reader, dialect, error));
    return dialect->format ? STATUS_OK
                           : dialect_find(reader, survey->may_lack_numbers, dialect, error);
}

/* What a published format lets us check, and tell. */
static status check_published(const table_request *request, const record_reader *reader,
                              const text_layout *layout, failure *error) {
    const text_dialect *dialect = &layout->survey.dialect;
    const stored_shape *shape = &layout->shape;
    if (dialect->declares_shape &&
        (shape->rows != dialect->shape[0] || shape->columns != dialect->shape[1]))
        return REFUSE(error,
                      "%s is %s that declares %" PRIu64 " x %" PRIu64 " numbers, but holds %" PRIu64
                      " x %" PRIu64,
                      request->path, dialect->format, dialect->shape[0], dialect->shape[1],
                      shape->rows, shape->columns);
    if (dialect->has_closing_line && records_last_ignored_line(reader) < layout->survey.last_line)
        log_warning(request->log, "%s is %s with no closing line: it may be cut short",
                    request->path, dialect->format);
    if (dialect->format && !request->transpose)
        log_warning(
            request->log,
            "%s is %s, with a sample a column; --transpose makes the samples the observations",
            request->path, dialect->format);
    return STATUS_OK;
}

status layout_find(const table_request *request, record_reader *reader, text_layout *layout,
                   pool *memory, failure *error) {
    *layout =
        (text_layout){.survey = {.path = request->path,
                                 .transposed = request->transpose,
                                 .may_lack_numbers = request->is_sheet && !request->transpose}};
    text_survey *survey = &layout->survey;
    TRY(find_dialect(reader, survey, error));
    if (survey->dialect.tokens == 0)
        return refuse_no_rows(survey, error);
    TRY(survey_text(reader, survey, memory, error));

    header_kind header;
    TRY(header_judge(survey, request->log, &header, error));
    if (header == HEADER_NONE && survey->first.commented)
        header = HEADER_TITLE;
    layout->has_header = header != HEADER_NONE && header != HEADER_TITLE;
    layout->has_corner = header == HEADER_SHORT || header == HEADER_CORNERED;
    layout->header_shift = header == HEADER_SHORT;
    layout->data_line = header == HEADER_NONE ? survey->first.line : survey->second_line;
    if (header == HEADER_NONE) {
        survey_tally(survey, &survey->first, memory);
        survey->rows += survey->second_line ? survey->gaps_before : 0;
    }
    layout->width = max_size(survey->width, survey->first.used);
    if (survey->narrowest < layout->width)
        return survey_refuse_ragged(survey, survey->narrowest_line, survey->narrowest,
                                    layout->width, error);

    layout->roles = pool_take(memory, layout->width, sizeof *layout->roles);
    layout->is_mixed = pool_take(memory, layout->width, sizeof *layout->is_mixed);
    TRY(pool_check(memory, error));
    assign_roles(layout, header, request->log);
    keep_as_text(request, layout);
    TRY(measure(request, layout, error));
    TRY(check_published(request, reader, layout, error));
    TRY(choose_mark(request, layout, error));
    log_skipped(request, layout, header);
    warn_of_doubts(request, layout);
    return STATUS_OK;
}
