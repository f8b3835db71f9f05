/* Delimited text. The root reads the file twice: once for its layout, and once to convert it in
 * pieces, from which every rank keeps its own rows. */
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "io/formats/text_rows.h"

typedef struct {
    const table_request *request;
    record_reader *reader; /* on the root */
    text_layout layout;    /* on the root, but for its shape */
    row_stream stream;     /* on the root */
    window mine;
    pool memory;
} text_reading;

static status begin(text_reading *reading, failure *error) {
    const table_request *request = reading->request;
    if (request->name)
        return refuse_name_of_only_table(request, error);
    TRY(records_open(request->path, &reading->reader, error));
    TRY(layout_find(request, reading->reader, &reading->layout, &reading->memory, error));
    return rows_begin(&reading->layout, reading->reader, &reading->stream, error);
}

static void name_label(const table *out, size_t label, const char *name, size_t position) {
    char *target = text_at(&out->label_names, label);
    if (*name)
        snprintf(target, out->label_names.width, "%s", name);
    else
        snprintf(target, out->label_names.width, "column %zu", position + 1);
}

static status share_header(text_reading *reading, table *out, failure *error) {
    const comm *ranks = reading->request->ranks;
    const text_layout *layout = &reading->layout;
    const size_t count = layout->shape.columns, width = layout->shape.column_name_width;
    const text_list names = {pool_take(&reading->memory, count, width), count, width};
    TRY(comm_check_pool(ranks, &reading->memory, error));
    for (size_t i = 0, column = 0, label = 0; comm_is_root(ranks) && i < layout->width; i++) {
        const char *name = layout_column_name(layout, i);
        if (layout->roles[i] == COLUMN_NUMBERS)
            snprintf(text_at(&names, column++), width, "%s", name);
        else if (layout->roles[i] == COLUMN_TEXT && !reading->request->transpose)
            name_label(out, label++, name, i);
    }
    comm_broadcast(ranks, names.entries, count * width);
    comm_broadcast(ranks, out->label_names.entries,
                   out->label_names.count * out->label_names.width);
    window_keep_names(&reading->mine, 1, &names, 0, count);
    return STATUS_OK;
}

/* R quotes the numbers of its rows, or leaves the header a token short. */
static void share_numbering(const text_reading *reading, table *out) {
    const text_layout *layout = &reading->layout;
    out->is_text = true;
    out->is_numbered_by_r = comm_is_root(reading->request->ranks) && !reading->request->transpose &&
                            (layout->header_shift || layout->survey.columns[0].quoted_numbers);
    comm_broadcast(reading->request->ranks, &out->is_numbered_by_r, sizeof out->is_numbered_by_r);
}

/* Row names under an empty or absent header token are surely names, and get no heading. */
static status share_row_heading(const text_reading *reading, table *out, failure *error) {
    const comm *ranks = reading->request->ranks;
    const text_layout *layout = &reading->layout;
    char heading[LIMIT_NAME_BYTES + 1] = "";
    if (comm_is_root(ranks) && layout->roles[0] == COLUMN_ROW_NAMES &&
        !reading->request->transpose && !layout->has_corner)
        snprintf(heading, sizeof heading, "%s",
                 layout->has_header ? layout_column_name(layout, 0) : "column 1");
    comm_broadcast(ranks, heading, sizeof heading);
    out->row_heading = *heading ? pool_copy_text(&out->memory, heading) : NULL;
    return comm_check_pool(ranks, &out->memory, error);
}

static void share_label_row(const comm *ranks, const text_piece *piece, size_t label,
                            uint64_t position, table *out) {
    const text_list *labels = &piece->labels;
    comm_broadcast(ranks, labels->entries, labels->count * labels->width);
    name_label(out, label, text_at(labels, 0), position);
    for (size_t i = 0; i < out->rows.count; i++)
        memcpy(text_at(&out->labels, i * out->label_names.count + label),
               text_at(labels, 1 + out->rows.first + i), labels->width);
}

static void share_rows(const text_reading *reading, const text_piece *piece, uint64_t first,
                       table *out) {
    const comm *ranks = reading->request->ranks;
    const window *mine = &reading->mine;
    const size_t rows = piece->holds.rows, columns = reading->layout.shape.columns;
    const size_t labels = reading->request->transpose ? 0 : out->label_names.count;
    comm_broadcast(ranks, piece->values, rows * columns * sizeof(double));
    comm_broadcast(ranks, piece->names.entries, rows * piece->names.width);
    comm_broadcast(ranks, piece->labels.entries, rows * labels * piece->labels.width);
    window_keep_names(mine, 0, &piece->names, first, rows);
    for (size_t i = 0; i < rows; i++) {
        if (!window_holds(mine, 0, first + i))
            continue;
        for (size_t j = mine->first[1]; j < mine->first[1] + mine->count[1]; j++)
            *window_entry(mine, first + i, j) = piece->values[i * columns + j];
        if (labels)
            memcpy(text_at(&out->labels, (first + i - mine->first[0]) * labels),
                   text_at(&piece->labels, i * labels), labels * piece->labels.width);
    }
}

static status read_and_share(text_reading *reading, table *out, failure *error) {
    const table_request *request = reading->request;
    const comm *ranks = request->ranks;
    const bool root = comm_is_root(ranks);
    TRY(comm_agree(ranks, root ? begin(reading, error) : STATUS_OK, error));
    stored_shape *shape = &reading->layout.shape;
    comm_broadcast(ranks, shape, sizeof *shape);
    text_piece piece = piece_take(*shape, request->transpose, &reading->memory);
    shape->scratch_bytes = reading->memory.bytes;
    TRY(table_allocate(request, *shape, out, &reading->mine, error));
    TRY(share_header(reading, out, error));
    TRY(share_row_heading(reading, out, error));
    share_numbering(reading, out);
    for (uint64_t rows = 0, labels = 0;; rows += piece.holds.rows) {
        TRY(comm_agree(ranks, root ? rows_convert(&reading->stream, &piece, error) : STATUS_OK,
                       error));
        comm_broadcast(ranks, &piece.holds, sizeof piece.holds);
        if (piece.holds.is_label_row) {
            share_label_row(ranks, &piece, labels, rows + labels, out);
            labels++;
        } else if (piece.holds.rows > 0) {
            share_rows(reading, &piece, rows, out);
        } else {
            return STATUS_OK;
        }
    }
}

status read_text(const table_request *request, table *out, failure *error) {
    text_reading reading = {.request = request};
    const status result = read_and_share(&reading, out, error);
    records_close(reading.reader);
    pool_free(&reading.memory);
    return result;
}
