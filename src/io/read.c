#include "io/read.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/formats/trials.h"
#include "io/sparse.h"

enum { NAMES_SHOWN = 3 };

/* Paths and names may both hold colons, so FILE is the longest prefix that exists. Gives its
 * length. */
static size_t file_length(char *source) {
    const size_t length = strlen(source);
    if (access(source, F_OK) == 0)
        return length;
    for (size_t at = length; at-- > 0;) {
        if (source[at] != ':')
            continue;
        source[at] = '\0';
        const bool exists = access(source, F_OK) == 0;
        source[at] = ':';
        if (exists)
            return at;
    }
    return length;
}

/* Collective, because the first rows may lie on several ranks. */
static phrase shared_row_phrase(const comm *ranks, const table *rows, global_row row) {
    const bool held = shard_holds(rows->rows, row);
    phrase name = held ? table_row_name(rows, row - rows->rows.first) : (phrase){{0}};
    const uint64_t owner = comm_least(ranks, held ? (uint64_t)ranks->rank : UINT64_MAX);
    comm_broadcast_from(ranks, (int)owner, &name, sizeof name);
    return name;
}

typedef struct {
    char text[NAMES_SHOWN * sizeof(phrase) + 64];
} name_run;

/* "; columns 'a', 'b', 'c', ...", one name at a time. */
static void add_name(name_run *run, const char *what, size_t index, uint64_t total, phrase name) {
    const size_t used = strlen(run->text);
    snprintf(run->text + used, sizeof run->text - used, "%s%s%s", index ? ", " : what, name.text,
             index + 1 == NAMES_SHOWN && total > NAMES_SHOWN ? ", ..." : "");
}

static name_run first_names(const char *what, const text_list *names) {
    name_run run = {{0}};
    for (size_t i = 0; names->width && i < min_size(names->count, NAMES_SHOWN); i++)
        add_name(&run, what, i, names->count, text_name_or_number(names, i));
    return run;
}

static void log_shape(const table_request *request, const table *rows) {
    const global_row total = rows->rows.total;
    name_run row_names = {{0}};
    for (size_t i = 0; rows->row_names.width && i < min_size(total, NAMES_SHOWN); i++)
        add_name(&row_names, "; rows ", i, total, shared_row_phrase(request->ranks, rows, i));
    log_note(request->log, "Read %s%s: %" PRIu64 " row%s x %zu column%s%s%s%s", rows->source,
             request->transpose ? ", transposed" : "", total, text_plural(total), rows->columns,
             text_plural(rows->columns),
             request->is_sheet && rows->label_names.count + !rows->columns ? " of numbers" : "",
             first_names("; columns ", &rows->column_names).text, row_names.text);
    const size_t labels = rows->label_names.count;
    if (labels && !request->is_sheet && !request->may_fit_labels)
        log_note(request->log, "%s: %zu text column%s left out of the fit and kept as labels%s",
                 rows->source, labels, text_plural(labels),
                 first_names(": ", &rows->label_names).text);
}

static void log_missing(const table_request *request, const table *rows) {
    if (rows->columns == 0)
        return;
    if (rows->missing == 0) {
        log_note(request->log, "%s: no missing entries", rows->source);
        return;
    }
    log_note(request->log, "%s: %" PRIu64 " missing %s (%.3g%%)", rows->source, rows->missing,
             text_entries(rows->missing),
             100 * (double)rows->missing / ((double)rows->rows.total * (double)rows->columns));
    uint64_t empty_rows = 0, first = UINT64_MAX;
    for (size_t i = 0; i < rows->rows.count; i++)
        if (table_lacks_row(rows, i) && empty_rows++ == 0)
            first = rows->rows.first + i;
    comm_sum_integers(request->ranks, &empty_rows, 1);
    first = comm_least(request->ranks, first);
    if (empty_rows)
        log_note(request->log,
                 "%s: %" PRIu64 " all-missing row%s kept in place; the first is row %" PRIu64,
                 rows->source, empty_rows, text_plural(empty_rows), first + 1);
}

static status read_values(table_reader *reader, const table_request *request, table *out,
                          failure *error) {
    int places[AXES] = {AXIS_TRIAL, AXIS_TIME, AXIS_UNIT};
    if (request->axes)
        TRY(trials_parse_axes(request->axes, places, error));
    TRY(reader(request, out, error));
    /* MATLAB drops a last axis of length 1, so the user may well take it for three. */
    if (!out->bins && (places[AXIS_TRIAL] != AXIS_TRIAL || places[AXIS_TIME] != AXIS_TIME))
        log_warning(request->log, "%s does not have three axes, so --axes does not apply to it",
                    request->source);
    if (request->entries->is_open)
        TRY(comm_agree(request->ranks, entries_finish(request->entries, out, error), error));
    TRY(table_inspect(request->ranks, out, error));
    return out->missing > 0 ? sparse_make_dense(request->ranks, out, error) : STATUS_OK;
}

status table_request_make(const comm *ranks, const char *source, bool transpose, const logger *log,
                          pool *memory, table_request *request, failure *error) {
    char *path = pool_copy_text(memory, source);
    TRY(comm_check_pool(ranks, memory, error));
    size_t length = comm_is_root(ranks) ? file_length(path) : 0; /* only it need see a text file */
    comm_broadcast(ranks, &length, sizeof length);
    const bool has_name = path[length] && path[length + 1];
    path[length] = '\0';
    *request = (table_request){.ranks = ranks,
                               .source = source,
                               .path = path,
                               .name = has_name ? path + length + 1 : NULL,
                               .transpose = transpose,
                               .log = comm_is_root(ranks) ? log : NULL};
    return STATUS_OK;
}

status table_read_with(table_reader *reader, const table_request *request, table *out,
                       failure *error) {
    *out = (table){0};
    out->source = pool_copy_text(&out->memory, request->source);
    TRY(comm_check_pool(request->ranks, &out->memory, error));
    entry_store entries = {0};
    table_request own = *request;
    own.entries = &entries;
    const status result = read_values(reader, &own, out, error);
    entries_free(&entries);
    TRY(result);
    log_shape(request, out);
    log_missing(request, out);
    return STATUS_OK;
}
