/* From the shape that a file claims to this rank's arrays. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "io/formats/format.h"

static status check_limits(const char *source, stored_shape shape, failure *error) {
    if (shape.rows == 0 || (shape.columns == 0 && !shape.may_lack_numbers))
        return REFUSE(error, "%s is empty: it has %" PRIu64 " rows and %" PRIu64 " columns", source,
                      shape.rows, shape.columns);
    if (shape.rows > LIMIT_ROWS)
        return REFUSE(error, "%s has %" PRIu64 " rows; the limit is %llu", source, shape.rows,
                      LIMIT_ROWS);
    if (shape.columns > LIMIT_COLUMNS) {
        failure_describe(error, "%s has %" PRIu64 " columns; the limit is %llu", source,
                         shape.columns, LIMIT_COLUMNS);
        failure_hint(error, "each row must be one observation; --transpose swaps rows and columns");
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}

static stored_shape transposed(stored_shape stored) {
    stored_shape shape = stored;
    shape.rows = stored.columns;
    shape.columns = stored.rows;
    shape.row_name_width = stored.column_name_width;
    shape.column_name_width = stored.row_name_width;
    return shape;
}

/* A well-filled sparse matrix takes less room if it is read straight into the dense form. */
static bool is_kept_sparse(stored_shape shape) {
    return shape.is_sparse && shape.entries * sizeof(waiting_entry) <
                                  (double)shape.rows * (double)shape.columns * sizeof(double);
}

static double bytes_needed(stored_shape shape, size_t rows) {
    const double columns = (double)shape.columns, labels = (double)shape.labels;
    const double entries =
        is_kept_sparse(shape)
            ? shape.entries / (double)shape.rows * sizeof(waiting_entry) + sizeof(size_t)
            : columns * sizeof(double);
    const double a_row =
        entries + (double)shape.row_name_width + labels * (double)shape.label_width;
    return (double)rows * a_row + columns * (double)shape.column_name_width +
           labels * (double)shape.label_name_width + shape.scratch_bytes;
}

static text_list take_texts(pool *memory, size_t count, size_t width) {
    return width ? (text_list){pool_take(memory, count, width), count, width} : (text_list){0};
}

status table_check_room(const table_request *request, stored_shape shape, failure *error) {
    if (request->transpose)
        shape = transposed(shape);
    TRY(check_limits(request->source, shape, error));
    char subject[MESSAGE_BYTES];
    snprintf(subject, sizeof subject, "%s (%" PRIu64 " x %" PRIu64 ")", request->source, shape.rows,
             shape.columns);
    const double bytes = bytes_needed(shape, comm_shard(request->ranks, shape.rows).count);
    return comm_check_memory(request->ranks, bytes, subject, error);
}

status table_allocate(const table_request *request, stored_shape shape, table *out, window *mine,
                      failure *error) {
    TRY(table_check_room(request, shape, error));
    if (request->transpose)
        shape = transposed(shape);
    const shard rows = comm_shard(request->ranks, shape.rows);
    out->rows = rows;
    out->columns = shape.columns;
    const bool sparse = is_kept_sparse(shape);
    if (sparse)
        entries_open(request->entries, rows.count, out->columns);
    else
        out->values = pool_doubles(&out->memory, rows.count, out->columns);
    out->row_names = take_texts(&out->memory, rows.count, shape.row_name_width);
    out->column_names = take_texts(&out->memory, out->columns, shape.column_name_width);
    if (shape.labels) {
        out->label_names = take_texts(&out->memory, shape.labels, shape.label_name_width);
        out->labels = take_texts(&out->memory, rows.count * shape.labels, shape.label_width);
    }
    *mine = (window){.first = {rows.first, 0},
                     .count = {rows.count, out->columns},
                     .step = {out->columns, 1},
                     .names = {out->row_names, out->column_names},
                     .values = out->values,
                     .entries = sparse ? request->entries : NULL};
    if (request->transpose)
        *mine = window_flipped(*mine);
    return comm_check_pool(request->ranks, &out->memory, error);
}

void window_keep_names(const window *mine, int axis, const text_list *names, uint64_t first,
                       size_t count) {
    for (size_t i = 0; names->width && i < count; i++)
        if (window_holds(mine, axis, first + i))
            memcpy(text_at(&mine->names[axis], first + i - mine->first[axis]), text_at(names, i),
                   names->width);
}
