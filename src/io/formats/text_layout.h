/* What every line and column of a text table is for. Local. */
#pragma once

#include "io/formats/format.h"
#include "io/formats/text_survey.h"

typedef enum { COLUMN_NUMBERS, COLUMN_ROW_NAMES, COLUMN_TEXT } column_role;

typedef struct {
    text_survey survey;
    stored_shape shape;
    uint64_t data_line; /* of the first row */
    size_t width;
    column_role *roles;          /* [width] */
    bool *is_mixed;              /* [width]: a column that is read as text, numbers and all */
    bool has_header, has_corner; /* the second: it leaves the row names unnamed */
    size_t header_shift;         /* 1 for a header that is one token short */
    decimal_marks mark;
} text_layout;

/* Reads the whole file once, and logs what it leaves out or had to judge. */
status layout_find(const table_request *request, record_reader *reader, text_layout *layout,
                   pool *memory, failure *error);

/* Empty where there is none. */
const char *layout_column_name(const text_layout *layout, size_t column);

/* The name in quotes, or else the number. */
phrase layout_column_phrase(const text_layout *layout, size_t column);
