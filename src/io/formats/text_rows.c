#include "io/formats/text_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"

enum { PIECE_BYTES = 1 << 20 };

text_piece piece_take(stored_shape shape, bool transposed, pool *memory) {
    const size_t row_bytes =
        shape.columns * sizeof(double) + shape.row_name_width + shape.labels * shape.label_width;
    const size_t room = min_size(max_size(PIECE_BYTES / row_bytes, 1), shape.rows);
    const size_t labels = transposed && shape.labels ? shape.columns + 1 : room * shape.labels;
    return (text_piece){
        .room = room,
        .values = pool_doubles(memory, room, shape.columns),
        .names = {pool_take(memory, room, shape.row_name_width), room, shape.row_name_width},
        .labels = {pool_take(memory, labels, shape.label_width), labels, shape.label_width}};
}

status rows_begin(const text_layout *layout, record_reader *reader, row_stream *stream,
                  failure *error) {
    *stream = (row_stream){.layout = layout, .reader = reader};
    return records_rewind(reader, layout->survey.dialect.separator, layout->data_line, error);
}

static status refuse_entry(const row_stream *stream, size_t column, const char *fault,
                           failure *error) {
    const text_layout *layout = stream->layout;
    return REFUSE(error, "%s, line %" PRIu64 ", column %s: %s %s", layout->survey.path,
                  stream->next.line, layout_column_phrase(layout, column).text,
                  quote_text(record_token(&stream->next, column)->text).text, fault);
}

static status refuse_changed(const row_stream *stream, failure *error) {
    return REFUSE(error, "%s changed while it was being read", stream->layout->survey.path);
}

static status convert_number(const row_stream *stream, size_t column, double *value,
                             failure *error) {
    const token *item = record_token(&stream->next, column);
    const decimal_marks mark = stream->layout->mark;
    *value = NAN;
    if (item->kind == TOKEN_EMPTY || item->kind == TOKEN_MISSING)
        return STATUS_OK;
    if (item->kind == TOKEN_INFINITE)
        return refuse_entry(stream, column, "is not a finite number", error);
    if (item->kind == TOKEN_WORD) {
        const status refused = refuse_entry(stream, column, "is not a number", error);
        failure_hint(error, "%s",
                     stream->next.line == stream->layout->survey.first.line
                         ? "if this line is a header, put its names in quotes"
                         : "a missing entry is empty, NA, NaN, N/A, #N/A or ?");
        return refused;
    }
    if (!(item->marks & mark))
        return refuse_entry(stream, column,
                            mark == MARK_COMMA ? "has a decimal point, and other entries a comma"
                                               : "has a decimal comma, and other entries a point",
                            error);
    *value = token_value(item, mark);
    if (fabs(*value) <= LIMIT_MAGNITUDE)
        return STATUS_OK;
    const status refused = refuse_entry(stream, column, "is too large", error);
    failure_hint(error, "entries must lie within +-%g", LIMIT_MAGNITUDE);
    return refused;
}

static status copy_text(const row_stream *stream, size_t column, const text_list *list,
                        size_t index, failure *error) {
    const token *item = record_token(&stream->next, column);
    if (item->length > LIMIT_NAME_BYTES) {
        const status refused = refuse_entry(stream, column, "is too long", error);
        failure_hint(error, "names and labels may have up to %llu bytes", LIMIT_NAME_BYTES);
        return refused;
    }
    if (item->length > 0 && item->length >= list->width)
        return refuse_changed(stream, error);
    strncpy(text_at(list, index), item->text, list->width);
    return STATUS_OK;
}

static status convert_row(const row_stream *stream, text_piece *piece, failure *error) {
    const text_layout *layout = stream->layout;
    const size_t row = piece->holds.rows++;
    double *value = piece->values + row * layout->shape.columns;
    size_t label = row * layout->shape.labels;
    for (size_t i = 0; i < layout->width; i++) {
        if (layout->roles[i] == COLUMN_NUMBERS) {
            TRY(convert_number(stream, i, value++, error));
        } else if (layout->roles[i] == COLUMN_ROW_NAMES) {
            TRY(copy_text(stream, i, &piece->names, row, error));
        } else if (record_token(&stream->next, i)->kind == TOKEN_NUMBER && !layout->is_mixed[i]) {
            phrase fault;
            snprintf(fault.text, sizeof fault.text,
                     "is a number among words, the first on line %" PRIu64,
                     layout->survey.columns[i].word_line);
            const status refused = refuse_entry(stream, i, fault.text, error);
            failure_hint(error, "a column holds only numbers or only labels; "
                                "a missing entry is empty, NA, NaN, N/A, #N/A or ?");
            return refused;
        } else if (!layout->survey.transposed) {
            TRY(copy_text(stream, i, &piece->labels, label++, error));
        }
    }
    return STATUS_OK;
}

static status convert_label_row(const row_stream *stream, text_piece *piece, failure *error) {
    const text_layout *layout = stream->layout;
    if (stream->label_rows_done == layout->survey.label_rows)
        return refuse_changed(stream, error);
    piece->holds.is_label_row = true;
    for (size_t i = 0, label = 1; i < layout->width; i++)
        if (layout->roles[i] != COLUMN_TEXT)
            TRY(copy_text(stream, i, &piece->labels,
                          layout->roles[i] == COLUMN_NUMBERS ? label++ : 0, error));
    return STATUS_OK;
}

status rows_convert(row_stream *stream, text_piece *piece, failure *error) {
    const text_survey *survey = &stream->layout->survey;
    piece->holds.rows = 0;
    piece->holds.is_label_row = false;
    while (piece->holds.rows < piece->room &&
           (stream->rows_done < survey->rows || stream->label_rows_done < survey->label_rows)) {
        if (!stream->waiting)
            TRY(records_next(stream->reader, &stream->next, error));
        stream->waiting = false;
        if (survey_passes_over(survey, &stream->next))
            continue;
        if (stream->next.count > 0 && survey_is_label_row(survey, &stream->next)) {
            stream->waiting = piece->holds.rows > 0;
            if (!stream->waiting) {
                TRY(convert_label_row(stream, piece, error));
                stream->label_rows_done++;
            }
            break;
        }
        if (stream->next.count == 0 || stream->rows_done++ == survey->rows)
            return refuse_changed(stream, error);
        TRY(convert_row(stream, piece, error));
    }
    return STATUS_OK;
}
