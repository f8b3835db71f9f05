#include "io/csv_write.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

status csv_open(csv_file *file, const char *path, failure *error) {
    file->inside_row = false;
    return writer_open(&file->out, path, error);
}

static void begin_entry(csv_file *file) {
    if (file->inside_row)
        fputc(',', file->out.stream);
    file->inside_row = true;
}

/* A sign alone, or before a plain number, is a common label and computes nothing. */
static bool is_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    if (*text != '+' && *text != '-')
        return *text == '=' || *text == '@';
    return text[1 + strspn(text + 1, "0123456789.")] != '\0';
}

const char *csv_unguarded(const char *text) {
    return text + (*text == '\'' && is_formula(text + 1));
}

void csv_text(csv_file *file, const char *text) {
    begin_entry(file);
    if (!is_formula(text)) {
        csv_fwrite(file->out.stream, text, strlen(text));
        return;
    }
    fputs("\"'", file->out.stream); /* libcsv cannot put anything inside its quotes */
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file->out.stream);
        fputc(*text, file->out.stream);
    }
    fputc('"', file->out.stream);
}

void csv_number(csv_file *file, double value) {
    begin_entry(file);
    if (isnan(value))
        return;
    char digits[32], fewer[32];
    snprintf(digits, sizeof digits, "%.17g", value);
    if (strstr(digits, "0000") || strstr(digits, "9999")) { /* 0.10000000000000001 is 0.1 */
        snprintf(fewer, sizeof fewer, "%.15g", value);
        if (strtod(fewer, NULL) == value)
            memcpy(digits, fewer, sizeof digits);
    }
    fputs(digits, file->out.stream);
}

void csv_end_row(csv_file *file) {
    fputc('\n', file->out.stream);
    file->inside_row = false;
}

status csv_commit(csv_file *file, failure *error) {
    return writer_commit(&file->out, error);
}

void csv_discard(csv_file *file) {
    writer_discard(&file->out);
}
