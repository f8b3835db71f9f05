/* A GEO series matrix: a table with a probe a row and a sample a column, between lines that start
 * with "!". Probes are often numbered, and "null" is a missing token. */
#include "io/formats/text_published.h"

status dialect_of_geo(record_reader *reader, text_dialect *dialect, failure *error) {
    bool headed, bare;
    TRY(records_start_with(reader, "!Series_", &headed, error));
    TRY(records_start_with(reader, "!series_matrix_table_begin", &bare, error));
    if (!headed && !bare)
        return STATUS_OK;
    records_set_rules(reader, (record_rules){.ignored = '!', .text_tokens = 1, .missing = "null"});
    TRY(dialect_find(reader, false, dialect, error));
    record header;
    TRY(records_rewind(reader, dialect->separator, 1, error));
    TRY(records_next(reader, &header, error));
    *dialect = (text_dialect){.separator = dialect->separator,
                              .tokens = header.count,
                              .first_line = header.line,
                              .format = "a GEO series matrix",
                              .text_columns = 1,
                              .has_closing_line = true};
    return STATUS_OK;
}
