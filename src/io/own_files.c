#include "io/own_files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "io/store.h"

#define LEDGER_FILE ".ardent-exports"

enum { HEAD_BYTES = 32 << 10 };

bool file_has_contents(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
}

status file_check_replaceable(const char *path, bool is_own, failure *error) {
    if (is_own || !file_has_contents(path))
        return STATUS_OK;
    failure_describe(
        error, "writing %s would replace a file that is not known to be this command's own", path);
    failure_hint(error, "move that file away, or write somewhere else");
    return STATUS_BAD_INPUT;
}

bool file_is_store(const char *path, const char *holding) {
    if (!file_has_contents(path))
        return false;
    store_file file;
    bundle kind = {0};
    failure ignored;
    const bool is_store = store_open(path, &file, NULL, &ignored) == STATUS_OK &&
                          store_read(&file, "@model", NULL, &kind, &ignored) == STATUS_OK &&
                          (!holding || store_lists(&file, holding));
    store_close(&file);
    bundle_free(&kind);
    return is_store;
}

status folder_check_store(const char *folder, const char *name, const char *holding,
                          failure *error) {
    const file_path path = path_join(folder, name);
    if (!file_has_contents(path.text) || file_is_store(path.text, holding))
        return STATUS_OK;
    store_file file;
    bool is_too_new = false;
    const status opened = store_open(path.text, &file, &is_too_new, error);
    store_close(&file);
    return is_too_new ? opened : file_check_replaceable(path.text, false, error);
}

/* Opening anything else could wait for ever. */
static FILE *open_contents(const char *path) {
    return file_has_contents(path) ? fopen(path, "re") : NULL;
}

bool file_has_marks(const char *path, const char *opening, const char *mark) {
    char head[HEAD_BYTES];
    FILE *file = open_contents(path);
    if (!file)
        return false;
    head[fread(head, 1, sizeof head - 1, file)] = '\0';
    fclose(file);
    return starts_with(head, opening) && strstr(head, mark);
}

/* "CRC-32 BYTES", or empty if it cannot be read. */
static phrase checksum_of(const char *path) {
    phrase text = {""};
    FILE *file = open_contents(path);
    if (!file)
        return text;
    unsigned char piece[HEAD_BYTES];
    unsigned long sum = 0;
    size_t total = 0;
    for (size_t bytes; (bytes = fread(piece, 1, sizeof piece, file)) > 0; total += bytes)
        sum = crc32_z(sum, piece, bytes);
    if (!ferror(file))
        snprintf(text.text, sizeof text.text, "%08lx %zu", sum, total);
    fclose(file);
    return text;
}

bool files_are_equal(const char *one, const char *other) {
    const phrase sum = checksum_of(one);
    return *sum.text && strcmp(sum.text, checksum_of(other).text) == 0;
}

typedef struct {
    char text[sizeof(phrase) + NAME_MAX + 2];
} ledger_line;

static ledger_line line_of(const char *path, const char *contents) {
    const phrase sum = checksum_of(contents);
    ledger_line line = {""};
    if (*sum.text)
        snprintf(line.text, sizeof line.text, "%s %.*s\n", sum.text, NAME_MAX, basename(path));
    return line;
}

static file_path ledger_beside(const char *path) {
    return path_join(path_parent(path).text, LEDGER_FILE);
}

static bool has_line(const char *ledger, const ledger_line *wanted) {
    FILE *file = open_contents(ledger);
    if (!file)
        return false;
    bool found = false;
    for (ledger_line line; !found && fgets(line.text, sizeof line.text, file);)
        found = strcmp(line.text, wanted->text) == 0;
    fclose(file);
    return found;
}

/* Lines are only ever appended, so several exports can share a folder. */
void ledger_add_draft(const char *path) {
    const file_path ledger = ledger_beside(path);
    const ledger_line line = line_of(path, file_draft(path).text);
    FILE *file = has_line(ledger.text, &line) ? NULL : fopen(ledger.text, "ae");
    if (!file)
        return;
    fputs(line.text, file);
    fclose(file);
}

bool ledger_lists(const char *path) {
    const ledger_line line = line_of(path, path);
    return has_line(ledger_beside(path).text, &line);
}
