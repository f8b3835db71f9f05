/* Delimited text, plain or in gzip, one record at a time. Local. A record is a line, or several
 * when a quoted token holds line ends. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "io/formats/text_token.h"

typedef struct {
    uint64_t line;  /* where it starts, from 1 */
    uint64_t bytes; /* of its lines */
    const token *tokens;
    size_t count;    /* 0 at the end of the file */
    size_t used;     /* up to the last token that is not empty; 0 for a line of only separators */
    bool commented;  /* it starts with "# ", which is not part of the first token */
    bool bad_quotes; /* then it is given as one word */
} record;

typedef struct record_reader record_reader;

/* Call records_close whatever the status. */
status records_open(const char *path, record_reader **reader, failure *error);
void records_close(record_reader *reader);

/* What a published format adds to the rules of delimited text. */
typedef struct {
    char ignored;        /* lines that start with it are not parsed; 0 for none */
    size_t text_tokens;  /* so many tokens at the start of a record are never numbers */
    const char *missing; /* a further word for a missing token, in small letters; or null */
} record_rules;

void records_set_rules(record_reader *reader, record_rules rules);
uint64_t records_last_ignored_line(const record_reader *reader); /* 0 for none */

/* Whether the file starts with `text`. Rewind afterwards. */
status records_start_with(record_reader *reader, const char *text, bool *starts, failure *error);

/* Starts again at `line`. The separator ' ' means runs of spaces and tabs. */
status records_rewind(record_reader *reader, char separator, uint64_t line, failure *error);

/* The next record that is not an empty line. It is valid until the next call. */
status records_next(record_reader *reader, record *next, failure *error);

/* Tokens past the end of a record are empty. */
static inline const token *record_token(const record *row, size_t index) {
    static const token empty = {.text = "", .kind = TOKEN_EMPTY};
    return index < row->count ? &row->tokens[index] : &empty;
}
