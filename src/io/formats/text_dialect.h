/* The separator of a text table and where it starts, judged from its first lines. Local. */
#pragma once

#include "io/formats/text_records.h"

typedef struct {
    char separator;
    size_t cells;        /* on a line of data, a trailing empty one included; 0 in an empty file */
    uint64_t first_line; /* the header, or else the first row */
    uint64_t title_line; /* the first line of any text above that, or 0 */
} text_dialect;

status dialect_find(record_reader *reader, text_dialect *dialect, failure *error);
