/* The second pass over a text table: its rows, converted a piece at a time. Local. */
#pragma once

#include "io/formats/text_layout.h"

/* A run of stored rows, or else one label row of a transposed table. */
typedef struct {
    struct {
        size_t rows;
        bool is_label_row;
    } holds;
    size_t room;      /* rows */
    double *values;   /* [room, shape.columns] */
    text_list names;  /* [room] */
    text_list labels; /* [room, shape.labels]; transposed: the label's name, then [shape.columns] */
} text_piece;

typedef struct {
    const text_layout *layout;
    record_reader *reader;
    record next; /* read, but not yet converted, when `waiting` */
    bool waiting;
    uint64_t rows_done, label_rows_done;
} row_stream;

/* About a megabyte, or one row. Check the pool afterwards. */
text_piece piece_take(stored_shape shape, bool transposed, pool *memory);

status rows_begin(const text_layout *layout, record_reader *reader, row_stream *stream,
                  failure *error);

/* Refuses a token that does not suit its column. At the end, the piece holds nothing. */
status rows_convert(row_stream *stream, text_piece *piece, failure *error);
