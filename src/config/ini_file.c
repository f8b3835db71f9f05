/* Config files. Sections are allowed, for the reader's sake, and mean nothing. */
#include "config/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <ini.h>

/* Only Debian's inih can raise its limit of 199 bytes a line. Elsewhere longer lines are refused.
 */
extern int ini_max_line __attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

typedef struct {
    FILE *file;
    const char *path;
    int line;
    command_id command;
    settings *values;
    uint64_t seen;
    status result;
    failure *error;
} config_reader;

/* Drops indentation, which inih would take as continuing the key above, and refuses a line that it
 * would cut short in silence. */
static char *next_line(char *text, int bytes, void *context) {
    config_reader *reader = context;
    if (reader->result != STATUS_OK || !fgets(text, bytes, reader->file))
        return NULL;
    reader->line++;
    if (!strchr(text, '\n') && !feof(reader->file)) {
        reader->result = strlen(text) + 1 < (size_t)bytes
                             ? REFUSE(reader->error, "not UTF-8 text; save the file as UTF-8")
                             : REFUSE(reader->error, "the line is longer than %d bytes", bytes - 2);
        return NULL;
    }
    const char *start = text + strspn(text, " \t"), *carriage = strchr(text, '\r');
    const char *closing = *start == '[' ? strchr(start, ']') : NULL;
    if (carriage && carriage[strspn(carriage, "\r\n")])
        reader->result =
            REFUSE(reader->error, "lines end in a bare CR; save the file with LF or CRLF");
    else if (closing && !strchr(";#\r\n", closing[1 + strspn(closing + 1, " \t")]))
        reader->result = REFUSE(reader->error, "a [section] takes a line of its own");
    if (reader->result != STATUS_OK)
        return NULL;
    return memmove(text, start, strlen(start) + 1);
}

/* Without its quotes, or else without a trailing "# comment". */
static int bare_length(const char **value) {
    const char quote = **value;
    const char *closing = quote == '"' || quote == '\'' ? strchr(*value + 1, quote) : NULL;
    if (closing) {
        const char next = closing[1 + strspn(closing + 1, " \t")];
        if (next == '\0' || next == '#')
            return (int)(closing - ++*value);
    }
    int length = 0;
    for (int i = 0; (*value)[i] && !((*value)[i] == '#' && i > length); i++)
        if ((*value)[i] != ' ' && (*value)[i] != '\t')
            length = i + 1;
    return length;
}

static status apply(config_reader *reader, const char *name, const char *value) {
    const option *entry;
    TRY(option_lookup(name + strspn(name, "-"), reader->command, &entry, reader->error));
    const uint64_t bit = 1ULL << (entry - OPTIONS);
    if (reader->seen & bit)
        return REFUSE(reader->error, "%s is set twice", name);
    reader->seen |= bit;
    const int length = bare_length(&value);
    const char *slash = strrchr(reader->path, '/');
    const bool relative = entry->type == OPTION_PATH && length > 0 && *value != '/' && slash;
    char text[2 * VALUE_BYTES];
    snprintf(text, sizeof text, "%.*s%.*s", relative ? (int)(slash + 1 - reader->path) : 0,
             reader->path, length, value);
    return settings_set(reader->values, entry, text, reader->error);
}

static int on_key(void *context, const char *section, const char *name, const char *value) {
    (void)section;
    config_reader *reader = context;
    reader->result = apply(reader, name, value);
    return reader->result == STATUS_OK;
}

status settings_read_file(settings *values, const char *path, command_id command, failure *error) {
    config_reader reader = {fopen(path, "r"), path, 0, command, values, 0, STATUS_OK, error};
    if (!reader.file)
        return REFUSE(error, "cannot read the config file %s: %s", path, strerror(errno));
    if (&ini_max_line)
        ini_max_line = 2 * VALUE_BYTES;
    const int bad_line = ini_parse_stream(next_line, &reader, on_key, &reader);
    const int cause = ferror(reader.file) ? errno : 0;
    fclose(reader.file);
    if (cause)
        return REFUSE(error, "cannot read the config file %s: %s", path, strerror(cause));
    if (bad_line != 0 && (reader.result == STATUS_OK || bad_line < reader.line)) {
        failure_describe(error, "%s, line %d: expected 'name = value'", path, bad_line);
        failure_hint(error, "a file named without an option is a config file; data go in --data");
        return STATUS_BAD_INPUT;
    }
    if (reader.result != STATUS_OK)
        return REFUSE(error, "%s, line %d: %s", path, reader.line, error->message);
    return STATUS_OK;
}
