/* The separator of a text table and where it starts, judged from its first lines. Local. */
#pragma once

#include "io/formats/text_records.h"

typedef struct {
    char separator;
    size_t tokens;       /* on a line of data, a trailing empty one included; 0 in an empty file */
    uint64_t first_line; /* the header, or else the first row */
    uint64_t title_line; /* the first line of any text above that, or 0 */
    bool title_may_be_header;
    /* The rest is set by a published format alone. It has a header, and a sample a column. */
    const char *format;       /* "a GCT file", or null */
    size_t text_columns;      /* at the left, the first being the row names */
    uint64_t last_label_line; /* lines between the header and this one describe the samples */
    bool has_closing_line;    /* an ignored line follows the last row */
    bool declares_shape;
    uint64_t shape[2];
} text_dialect;

status dialect_find(record_reader *reader, bool may_lack_numbers, text_dialect *dialect,
                    failure *error);
