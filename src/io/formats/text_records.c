#include "io/formats/text_records.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"

enum { BLOCK_BYTES = 1 << 16 };

typedef struct {
    void *items;
    size_t count, room;
} growing;

struct record_reader {
    const char *path;
    gzFile file;
    char block[BLOCK_BYTES];
    size_t block_at, block_end;
    bool after_return; /* a line feed that comes next belongs to the line before */
    uint64_t lines_read;
    growing line; /* char; with a final line feed, or empty at the end of the file */

    char separator;
    struct csv_parser parser;
    growing texts, cells; /* of the record: char, and cell */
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

static status check_memory(const record_reader *reader, failure *error) {
    return reader->out_of_memory ? FAIL(error, "out of memory while reading %s", reader->path)
                                 : STATUS_OK;
}

static status read_block(record_reader *reader, failure *error) {
    const bool first = gztell(reader->file) == 0;
    const int length = gzread(reader->file, reader->block, BLOCK_BYTES);
    int code = Z_OK;
    gzerror(reader->file, &code);
    if (code == Z_ERRNO)
        return REFUSE(error, "cannot read %s: %s", reader->path, strerror(errno));
    if (length < 0 || code != Z_OK)
        return REFUSE(error, "%s is a truncated or damaged gzip file", reader->path);
    reader->block_end = (size_t)length;
    reader->block_at =
        first && length >= 3 && memcmp(reader->block, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return STATUS_OK;
}

static status refuse_binary(const record_reader *reader, failure *error) {
    failure_describe(error,
                     "%s, line %" PRIu64 ": a NUL byte; this is a binary file or UTF-16 text",
                     reader->path, reader->lines_read + 1);
    failure_hint(error, "tables are read from UTF-8 text, HDF5, .h5ad, .npy and .mat (v5 to v7.3)");
    return STATUS_BAD_INPUT;
}

/* Lines end with LF, CRLF or CR. */
static status read_line(record_reader *reader, failure *error) {
    reader->line.count = 0;
    for (bool ended = false; !ended;) {
        if (reader->block_at == reader->block_end)
            TRY(read_block(reader, error));
        const char *start = reader->block + reader->block_at;
        const size_t left = reader->block_end - reader->block_at;
        if (left == 0 && reader->line.count == 0)
            return STATUS_OK;
        const bool second_half = left > 0 && reader->after_return && *start == '\n';
        reader->after_return = false;
        if (second_half) {
            reader->block_at++;
            continue;
        }
        size_t length = 0;
        while (length < left && start[length] != '\n' && start[length] != '\r')
            length++;
        if (memchr(start, '\0', length))
            return refuse_binary(reader, error);
        if (reader->line.count + length > LIMIT_LINE_BYTES)
            return REFUSE(error, "%s, line %" PRIu64 ": longer than the limit of %s", reader->path,
                          reader->lines_read + 1, text_bytes(LIMIT_LINE_BYTES).text);
        ended = length < left || left == 0;
        char *copy = grow(reader, &reader->line, length + ended, 1);
        if (!copy)
            return check_memory(reader, error);
        memcpy(copy, start, length);
        if (ended)
            copy[length] = '\n';
        reader->after_return = length < left && start[length] == '\r';
        reader->block_at += length + (length < left);
    }
    reader->lines_read++;
    return STATUS_OK;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void add_cell(record_reader *reader, const char *text, size_t length, bool quoted) {
    for (; length > 0 && is_blank(*text); length--)
        text++;
    while (length > 0 && is_blank(text[length - 1]))
        length--;
    if (reader->cells.count > LIMIT_LINE_CELLS)
        return;
    char *copy = grow(reader, &reader->texts, length + 1, 1);
    cell *added = grow(reader, &reader->cells, 1, sizeof *added);
    if (!copy || !added)
        return;
    memcpy(copy, text, length);
    copy[length] = '\0';
    *added = (cell){.length = length, .quoted = quoted};
}

static void on_cell(void *text, size_t length, void *context) {
    record_reader *reader = context;
    if (length > 0 || reader->parser.quoted || reader->separator != ' ')
        add_cell(reader, text ? text : "", length, reader->parser.quoted);
}

static void on_record_end(int terminator, void *context) {
    (void)terminator;
    ((record_reader *)context)->record_ended = true;
}

static void reset_parser(record_reader *reader) {
    csv_free(&reader->parser);
    csv_init(&reader->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&reader->parser, (unsigned char)reader->separator);
    csv_set_blk_size(&reader->parser, BLOCK_BYTES);
}

static void give_up_on_quotes(record_reader *reader, record *next) {
    reset_parser(reader);
    reader->texts.count = reader->cells.count = 0;
    add_cell(reader, "\"", 1, false);
    next->bad_quotes = reader->record_ended = true;
}

/* libcsv updates `quoted` only between calls, so where there are quotes each call starts at the
 * character that may end a cell. */
static bool feed_parser(record_reader *reader, const char *text, size_t length) {
    const bool has_quotes = memchr(text, '"', length);
    for (size_t start = 0, end = 0; start < length; start = end) {
        end = has_quotes ? start + 1 : length;
        while (end < length && text[end] != reader->separator && text[end] != '\n')
            end++;
        if (csv_parse(&reader->parser, text + start, end - start, on_cell, on_record_end, reader) <
            end - start)
            return false;
    }
    return true;
}

static void parse_line(record_reader *reader, record *next) {
    char *text = reader->line.items;
    size_t length = reader->line.count;
    if (next->bytes == 0 && text[0] == '#' && (text[1] == ' ' || text[1] == '\n')) {
        next->commented = true;
        text++;
        length--;
    }
    next->bytes += reader->line.count;
    for (size_t i = 0; reader->separator == ' ' && i < length; i++)
        if (text[i] == '\t')
            text[i] = ' ';
    if (!feed_parser(reader, text, length)) {
        reader->out_of_memory |= csv_error(&reader->parser) != CSV_EPARSE;
        give_up_on_quotes(reader, next);
    } else if (!reader->record_ended && (next->commented || next->bytes > LIMIT_LINE_BYTES)) {
        give_up_on_quotes(reader, next);
    }
}

static status parse_record(record_reader *reader, record *next, failure *error) {
    *next = (record){.line = reader->lines_read + 1};
    reader->texts.count = reader->cells.count = 0;
    for (reader->record_ended = false; !reader->record_ended;) {
        TRY(read_line(reader, error));
        if (reader->line.count > 0)
            parse_line(reader, next);
        else if (next->bytes > 0)
            give_up_on_quotes(reader, next);
        else
            break;
    }
    if (reader->cells.count > LIMIT_LINE_CELLS)
        return REFUSE(error, "%s, line %" PRIu64 ": more cells than the limit of %llu",
                      reader->path, next->line, LIMIT_LINE_CELLS);
    return check_memory(reader, error);
}

status records_next(record_reader *reader, record *next, failure *error) {
    do
        TRY(parse_record(reader, next, error));
    while (reader->cells.count == 0 && next->bytes > 0);
    cell *cells = reader->cells.items;
    const char *text = reader->texts.items;
    next->cells = cells;
    next->count = reader->cells.count;
    for (size_t i = 0; i < next->count; text += cells[i++].length + 1) {
        cells[i].text = text;
        cell_classify(&cells[i]);
        /* "" alone is how pandas writes a gap in a table of one column. */
        if (cells[i].kind != CELL_EMPTY || (next->count == 1 && cells[i].quoted))
            next->used = i + 1;
    }
    return STATUS_OK;
}

status records_rewind(record_reader *reader, char separator, uint64_t line, failure *error) {
    if (gzrewind(reader->file) != 0)
        return REFUSE(error, "cannot read %s: %s", reader->path, strerror(errno));
    reader->block_at = reader->block_end = reader->lines_read = 0;
    reader->after_return = false;
    reader->separator = separator;
    reset_parser(reader);
    for (uint64_t skipped = 1; skipped < line; skipped++)
        TRY(read_line(reader, error));
    return STATUS_OK;
}

status records_open(const char *path, record_reader **reader, failure *error) {
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return FAIL(error, "out of memory while reading %s", path);
    (*reader)->path = path;
    (*reader)->file = gzopen(path, "rb");
    return (*reader)->file ? STATUS_OK : REFUSE(error, "cannot read %s: %s", path, strerror(errno));
}

void records_close(record_reader *reader) {
    if (!reader)
        return;
    gzclose(reader->file);
    csv_free(&reader->parser);
    free(reader->line.items);
    free(reader->texts.items);
    free(reader->cells.items);
    free(reader);
}
