#include "io/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "io/formats/trials.h"
#include "io/sparse.h"

enum { NAMES_SHOWN = 3 };

/* Paths and names may both hold colons, so FILE is the longest prefix that exists. Gives its
 * length.
 */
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

/* Row `row` of this rank, by name or else by its number among all rows. */
static phrase row_phrase(const table *rows, size_t row) {
    return text_name_or_number(&rows->row_names,
                               rows->row_names.width ? row : rows->rows.first + row);
}

/* Collective, because the first rows may lie on several ranks. */
static phrase shared_row_phrase(const comm *ranks, const table *rows, global_row row) {
    const bool held = shard_holds(rows->rows, row);
    phrase name = held ? row_phrase(rows, row - rows->rows.first) : (phrase){{0}};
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

bool table_lacks_row(const table *rows, size_t row) {
    for (size_t d = 0; d < rows->columns; d++)
        if (!isnan(table_cell(rows, row, d)))
            return false;
    return true;
}

static void log_missing(const table_request *request, const table *rows) {
    if (rows->columns == 0)
        return;
    if (rows->missing == 0) {
        log_note(request->log, "%s: no missing cells", rows->source);
        return;
    }
    log_note(request->log, "%s: %" PRIu64 " missing cell%s (%.3g%%)", rows->source, rows->missing,
             text_plural(rows->missing),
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

static status read_cells(table_reader *reader, const table_request *request, table *out,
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
    const status result = read_cells(reader, &own, out, error);
    entries_free(&entries);
    TRY(result);
    log_shape(request, out);
    log_missing(request, out);
    return STATUS_OK;
}

status table_read(const comm *ranks, const char *source, bool transpose, const logger *log,
                  table *out, failure *error) {
    *out = (table){0};
    pool memory = {0};
    table_request request;
    table_reader *reader = NULL;
    status result = table_request_make(ranks, source, transpose, log, &memory, &request, error);
    if (result == STATUS_OK)
        result = format_choose(&request, &reader, error);
    if (result == STATUS_OK)
        result = table_read_with(reader, &request, out, error);
    pool_free(&memory);
    return result;
}

static status refuse_cell(const table *rows, size_t row, size_t column, double value,
                          failure *error) {
    failure_describe(error, "%s, row %" PRIu64 ", column %s: %g %s", rows->source,
                     rows->rows.first + row + 1,
                     text_name_or_number(&rows->column_names, column).text, value,
                     isinf(value) ? "is not a finite number" : "is too large");
    failure_hint(error, "cells must lie within +-%g; NaN marks a missing one", LIMIT_MAGNITUDE);
    return STATUS_BAD_INPUT;
}

static status count_missing(const table *rows, uint64_t *missing, failure *error) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_cells row = table_held_cells(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            *missing += isnan(row.values[i]) != 0;
            if (fabs(row.values[i]) > LIMIT_MAGNITUDE)
                return refuse_cell(rows, n, held_column(row, i), row.values[i], error);
        }
    }
    return STATUS_OK;
}

status table_inspect(const comm *ranks, table *rows, failure *error) {
    uint64_t missing = 0;
    TRY(comm_agree(ranks, count_missing(rows, &missing, error), error));
    comm_sum_integers(ranks, &missing, 1);
    rows->missing = missing;
    return STATUS_OK;
}

double table_search_cell(const table *rows, size_t row, size_t column) {
    const held_cells held = table_held_cells(rows, row);
    size_t low = 0;
    for (size_t high = held.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (held_column(held, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < held.count && held_column(held, low) == column ? held.values[low] : 0;
}

void table_load_row(const table *rows, size_t row, double *cells) {
    if (!table_is_sparse(rows)) {
        memcpy(cells, rows->values + row * rows->columns, rows->columns * sizeof *cells);
        return;
    }
    memset(cells, 0, rows->columns * sizeof *cells);
    for (size_t i = rows->stored.starts[row]; i < rows->stored.starts[row + 1]; i++)
        cells[rows->stored.columns[i]] = rows->stored.values[i];
}

void table_free(table *rows) {
    pool_free(&rows->memory);
    *rows = (table){0};
}

static uint64_t hash_bits(uint64_t hash, uint64_t bits) {
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

static uint64_t hash_cell(uint64_t hash, double cell) {
    uint64_t bits = UINT64_MAX;
    cell += 0.0; /* -0 becomes 0 */
    if (!isnan(cell))
        memcpy(&bits, &cell, sizeof bits);
    return hash_bits(hash, bits);
}

uint64_t table_hash_row(const table *rows, size_t row) {
    const held_cells held = table_held_cells(rows, row);
    uint64_t hash = 0;
    for (size_t d = 0, i = 0; d < rows->columns; d++)
        hash = hash_cell(hash, i < held.count && held_column(held, i) == d ? held.values[i++] : 0);
    return hash;
}

uint64_t table_hash_nonzero(const table *rows, size_t row) {
    const held_cells held = table_held_cells(rows, row);
    uint64_t hash = 0;
    for (size_t i = 0; i < held.count; i++)
        if (held.values[i] != 0)
            hash = hash_cell(hash_bits(hash, 1 + held_column(held, i)), held.values[i]);
    return hash;
}
