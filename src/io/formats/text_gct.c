/* GCT: a version line, a line of sizes, and a table with a gene a row and a sample a column.
 * Version 1.2 gives the genes and the samples, and has a column of descriptions after the names.
 * Version 1.3 also gives how many columns describe the genes, and how many lines the samples. */
#include <string.h>

#include "base/limits.h"
#include "io/formats/text_published.h"

enum { GENES, SAMPLES, GENE_NOTES, SAMPLE_NOTES, SIZES };

static status try_separator(record_reader *reader, char separator, text_dialect *dialect,
                            failure *error) {
    record row;
    TRY(records_rewind(reader, separator == '\t' ? ' ' : separator, 1,
                       error)); /* sizes may have spaces between */
    TRY(records_next(reader, &row, error));
    const char *version = record_token(&row, 0)->text;
    const size_t given = strcmp(version, "#1.2") == 0   ? 2
                         : strcmp(version, "#1.3") == 0 ? SIZES
                                                        : 0;
    TRY(records_next(reader, &row, error));
    if (given == 0 || row.used != given)
        return STATUS_OK;
    uint64_t sizes[SIZES] = {[GENE_NOTES] = 1};
    for (size_t i = 0; i < given; i++)
        if (!token_is_count(&row.tokens[i], LIMIT_ROWS, &sizes[i]))
            return STATUS_OK;
    TRY(records_rewind(reader, separator, row.line + 1, error));
    TRY(records_next(reader, &row, error));
    if (record_token(&row, 0)->kind !=
        TOKEN_WORD) /* numbers under a title that looks like a version */
        return STATUS_OK;
    *dialect = (text_dialect){.separator = separator,
                              .tokens = row.count,
                              .first_line = row.line,
                              .format = "a GCT file",
                              .text_columns = 1 + sizes[GENE_NOTES],
                              .last_label_line = row.line + sizes[SAMPLE_NOTES],
                              .declares_shape = true,
                              .shape = {sizes[GENES], sizes[SAMPLES]}};
    records_set_rules(reader, (record_rules){.text_tokens = dialect->text_columns});
    return STATUS_OK;
}

/* The format has tabs, but a spreadsheet saves it with its own separator. */
status dialect_of_gct(record_reader *reader, text_dialect *dialect, failure *error) {
    bool may_be;
    TRY(records_start_with(reader, "#1.", &may_be, error));
    for (const char *separator = "\t,;"; may_be && *separator && !dialect->format; separator++)
        TRY(try_separator(reader, *separator, dialect, error));
    return STATUS_OK;
}
