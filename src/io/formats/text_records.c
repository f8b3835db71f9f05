/* zlib gives the characters, and libcsv makes tokens and records of them. */
#include "io/formats/text_records.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/read_failure.h"
#include "base/text.h"

enum { BUFFER_BYTES = 1 << 16, RUN_BYTES = 1 << 12, END_OF_FILE = -1 };

typedef struct {
    void *items;
    size_t count, room;
} growing;

struct record_reader {
    const char *path;
    gzFile file;
    uint64_t lines_read, last_ignored_line;
    record_rules rules;
    char separator;
    struct csv_parser parser;
    growing texts, tokens; /* of the record: char, and token */
    bool record_ended, out_of_memory;
};

/* Room for `count` more items, or null. */
static void *grow(record_reader *reader, growing *list, size_t count, size_t size) {
    if (list->count + count > list->room) {
        const size_t room = max_size(2 * list->room, list->count + count);
        void *items = realloc(list->items, room * size);
        if (!items) {
            reader->out_of_memory = true;
            return NULL;
        }
        list->items = items;
        list->room = room;
    }
    list->count += count;
    return (char *)list->items + (list->count - count) * size;
}

/* Whether anything has gone wrong in reading so far. */
static status check_reading(const record_reader *reader, failure *error) {
    const int cause = errno;
    int code = Z_OK;
    gzerror(reader->file, &code);
    if (reader->out_of_memory || code == Z_MEM_ERROR)
        return FAIL(error, "out of memory while reading %s", reader->path);
    if (code == Z_ERRNO)
        return read_failure(reader->path, cause, error);
    return code == Z_OK ? STATUS_OK
                        : REFUSE(error, "%s is a truncated or damaged gzip file", reader->path);
}

static int peek(const record_reader *reader) {
    const int next = gzgetc(reader->file);
    return next == END_OF_FILE ? next : gzungetc(next, reader->file);
}

/* LF, CRLF and CR all come as LF. Messages name lines, and libcsv does not count them. */
static inline int next_character(record_reader *reader) {
    const int next = gzgetc(reader->file);
    if (next != '\n' && next != '\r')
        return next;
    if (next == '\r' && peek(reader) == '\n')
        (void)gzgetc(reader->file);
    reader->lines_read++;
    return '\n';
}

static void skip_line(record_reader *reader) {
    for (int next = 0; next != '\n' && next != END_OF_FILE;)
        next = next_character(reader);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void add_token(record_reader *reader, const char *text, size_t length, bool quoted) {
    for (; length > 0 && is_blank(*text); length--)
        text++;
    while (length > 0 && is_blank(text[length - 1]))
        length--;
    if (reader->tokens.count > LIMIT_LINE_ENTRIES)
        return;
    char *copy = grow(reader, &reader->texts, length + 1, 1);
    token *added = grow(reader, &reader->tokens, 1, sizeof *added);
    if (!copy || !added)
        return;
    memcpy(copy, text, length);
    copy[length] = '\0';
    *added = (token){.length = length, .quoted = quoted};
}

static void on_token(void *text, size_t length, void *context) {
    record_reader *reader = context;
    if (length > 0 || reader->parser.quoted || reader->separator != ' ')
        add_token(reader, text ? text : "", length, reader->parser.quoted);
}

static void on_record_end(int terminator, void *context) {
    (void)terminator;
    ((record_reader *)context)->record_ended = true;
}

/* Strict, because otherwise a stray quote makes one token of all the lines up to the next quote. */
static void reset_parser(record_reader *reader) {
    csv_free(&reader->parser);
    csv_init(&reader->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&reader->parser, (unsigned char)reader->separator);
    csv_set_blk_size(&reader->parser, BUFFER_BYTES);
}

static void feed(record_reader *reader, const char *run, size_t length, record *next) {
    next->bytes += length;
    if (next->bad_quotes ||
        csv_parse(&reader->parser, run, length, on_token, on_record_end, reader) == length)
        return;
    next->bad_quotes = true;
    reader->out_of_memory |= csv_error(&reader->parser) != CSV_EPARSE;
}

static status refuse_binary(const record_reader *reader, failure *error) {
    failure_describe(error,
                     "%s, line %" PRIu64 ": a NUL byte; this is a binary file or UTF-16 text",
                     reader->path, reader->lines_read + 1);
    failure_hint(error,
                 "tables are read from UTF-8 text, HDF5, .h5ad, .loom, .npy and .mat (v5 to v7.3)");
    return STATUS_BAD_INPUT;
}

/* Feeds libcsv from the character `first` to the end of the line, which it needs to see. It updates
 * `quoted` only between calls, so after a quote each call starts where a token may end. */
static status feed_line(record_reader *reader, int first, record *next, failure *error) {
    const uint64_t most_bytes = next->bytes + LIMIT_LINE_BYTES;
    const int separator = (unsigned char)reader->separator;
    char run[RUN_BYTES];
    size_t length = 0;
    bool met_quote = next->bytes > 0;
    for (int c = first;; c = next_character(reader)) {
        if (c == '\0')
            return refuse_binary(reader, error);
        c = c == END_OF_FILE ? '\n' : c == '\t' && separator == ' ' ? ' ' : c;
        met_quote |= c == '"';
        if (length == RUN_BYTES || (met_quote && (c == separator || c == '\n'))) {
            feed(reader, run, length, next);
            length = 0;
        }
        if (next->bytes + length > most_bytes)
            return REFUSE(error, "%s, line %" PRIu64 ": longer than the limit of %s", reader->path,
                          next->line, text_bytes(LIMIT_LINE_BYTES).text);
        run[length++] = (char)c;
        if (c == '\n')
            break;
    }
    feed(reader, run, length, next);
    return STATUS_OK;
}

static status parse_record(record_reader *reader, record *next, failure *error) {
    while (reader->rules.ignored && peek(reader) == reader->rules.ignored) {
        reader->last_ignored_line = reader->lines_read + 1;
        skip_line(reader);
    }
    *next = (record){.line = reader->lines_read + 1};
    reader->texts.count = reader->tokens.count = 0;
    reader->record_ended = false;
    int first = next_character(reader);
    if (first == END_OF_FILE)
        return check_reading(reader, error);
    const int second = first == '#' ? peek(reader) : 0;
    next->commented = second == ' ' || second == '\r' || second == '\n' || second == END_OF_FILE;
    TRY(feed_line(reader, next->commented ? ' ' : first, next, error));
    while (!reader->record_ended && !next->bad_quotes) { /* a quoted token goes on */
        next->bad_quotes =
            next->commented || next->bytes > LIMIT_LINE_BYTES || peek(reader) == END_OF_FILE;
        if (!next->bad_quotes)
            TRY(feed_line(reader, next_character(reader), next, error));
    }
    if (next->bad_quotes) { /* no error yet: it may be a title, or the separator a wrong guess */
        reset_parser(reader);
        reader->texts.count = reader->tokens.count = 0;
        add_token(reader, "\"", 1, false);
    }
    if (reader->tokens.count > LIMIT_LINE_ENTRIES)
        return REFUSE(error, "%s, line %" PRIu64 ": more entries than the limit of %llu",
                      reader->path, next->line, LIMIT_LINE_ENTRIES);
    return check_reading(reader, error);
}

static void classify(const record_rules *rules, token *item, size_t column) {
    token_classify(item);
    if (column < rules->text_tokens && item->kind != TOKEN_EMPTY)
        *item = (token){.text = item->text, .length = item->length, .kind = TOKEN_WORD};
    else if (rules->missing && token_spells(item, rules->missing))
        item->kind = TOKEN_MISSING;
}

status records_next(record_reader *reader, record *next, failure *error) {
    do
        TRY(parse_record(reader, next, error));
    while (reader->tokens.count == 0 && next->bytes > 0);
    token *tokens = reader->tokens.items;
    const char *text = reader->texts.items;
    next->tokens = tokens;
    next->count = reader->tokens.count;
    for (size_t i = 0; i < next->count; text += tokens[i++].length + 1) {
        tokens[i].text = text;
        classify(&reader->rules, &tokens[i], i);
        /* "" alone is how pandas writes a gap in a table of one column. */
        if (tokens[i].kind != TOKEN_EMPTY || (next->count == 1 && tokens[i].quoted))
            next->used = i + 1;
    }
    return STATUS_OK;
}

/* Reads as far as the file agrees with `text`; whether that is all of it. */
static bool take_text(const record_reader *reader, const char *text) {
    for (; *text; text++)
        if (gzgetc(reader->file) != (unsigned char)*text)
            return false;
    return true;
}

/* To the start, past any byte-order mark. */
static status restart(record_reader *reader, failure *error) {
    reader->lines_read = 0;
    if (gzrewind(reader->file) != 0)
        return read_failure(reader->path, errno, error);
    const bool marked = take_text(reader, "\xef\xbb\xbf");
    TRY(check_reading(reader, error));
    return marked || gzrewind(reader->file) == 0 ? STATUS_OK
                                                 : read_failure(reader->path, errno, error);
}

status records_start_with(record_reader *reader, const char *text, bool *starts, failure *error) {
    *starts = false;
    TRY(restart(reader, error));
    *starts = take_text(reader, text);
    return check_reading(reader, error);
}

status records_rewind(record_reader *reader, char separator, uint64_t line, failure *error) {
    TRY(restart(reader, error));
    reader->separator = separator;
    reset_parser(reader);
    for (uint64_t skipped = 1; skipped < line; skipped++)
        skip_line(reader);
    return check_reading(reader, error);
}

void records_set_rules(record_reader *reader, record_rules rules) {
    reader->rules = rules;
}

uint64_t records_last_ignored_line(const record_reader *reader) {
    return reader->last_ignored_line;
}

status records_open(const char *path, record_reader **reader, failure *error) {
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return FAIL(error, "out of memory while reading %s", path);
    (*reader)->path = path;
    (*reader)->file = gzopen(path, "rb");
    if (!(*reader)->file)
        return read_failure(path, errno, error);
    gzbuffer((*reader)->file, BUFFER_BYTES);
    return STATUS_OK;
}

void records_close(record_reader *reader) {
    if (!reader)
        return;
    gzclose(reader->file);
    csv_free(&reader->parser);
    free(reader->texts.items);
    free(reader->tokens.items);
    free(reader);
}
