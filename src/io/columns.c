#include "io/columns.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/label.h"
#include "io/choose/edit.h"
#include "io/csv_write.h"

/* In the order in which they are tried. */
typedef enum { SPELT_EXACTLY, SPELT_IN_STANDARD, SPELT_WITHOUT_SUFFIX, SPELLINGS } spelling;

typedef struct {
    char *spelt;
    const char *name;
    size_t column;
} candidate;

typedef struct {
    text_list names, spelt;
    bool *is_found;
    candidate *open; /* those that are not found yet, sorted */
    size_t count;
} side;

static void respell(char *name, spelling how) {
    if (how != SPELT_EXACTLY)
        label_standardize(name);
    char *dash = strrchr(name, '-');
    if (how == SPELT_WITHOUT_SUFFIX && dash && dash > name && label_is_whole(dash))
        *dash = '\0';
}

/* Among equals, A comes before A-1, and that before A-10. */
static int by_spelling(const void *a, const void *b) {
    const candidate *left = a, *right = b;
    int order = strcmp(left->spelt, right->spelt);
    order = order ? order : strverscmp(left->name, right->name);
    return order ? order : (left->column > right->column) - (left->column < right->column);
}

static side side_create(text_list names, pool *memory) {
    return (side){names,
                  {pool_take(memory, names.count, names.width), names.count, names.width},
                  pool_take(memory, names.count, sizeof(bool)),
                  pool_take(memory, names.count, sizeof(candidate)),
                  0};
}

/* A name that was exported and read again has lost its guard. */
static void list_open(side *it, spelling how) {
    it->count = 0;
    for (size_t i = 0; i < it->names.count; i++) {
        if (it->is_found[i])
            continue;
        const candidate one = {text_at(&it->spelt, i), csv_unguarded(text_at(&it->names, i)), i};
        snprintf(one.spelt, it->spelt.width, "%s", one.name);
        respell(one.spelt, how);
        it->open[it->count++] = one;
    }
    qsort(it->open, it->count, sizeof *it->open, by_spelling);
}

static size_t run_length(const side *it, size_t first, const char *spelt) {
    size_t end = first;
    while (end < it->count && strcmp(it->open[end].spelt, spelt) == 0)
        end++;
    return end - first;
}

static bool is_one_name_repeated(const candidate *run, size_t length) {
    return length > 1 && strcmp(run[0].name, run[length - 1].name) == 0 &&
           strcmp(run[0].name, run[0].spelt) == 0;
}

static void match_runs(side *model, side *given, spelling how, size_t *origin) {
    list_open(model, how);
    list_open(given, how);
    for (size_t i = 0, next = 0, times; i < model->count; i += times) {
        const candidate *wanted = &model->open[i];
        while (next < given->count && strcmp(given->open[next].spelt, wanted->spelt) < 0)
            next++;
        const candidate *present = &given->open[next];
        times = run_length(model, i, wanted->spelt);
        if (run_length(given, next, wanted->spelt) != times ||
            (how == SPELT_WITHOUT_SUFFIX && !is_one_name_repeated(wanted, times) &&
             !is_one_name_repeated(present, times)))
            continue;
        for (size_t k = 0; k < times; k++) {
            origin[wanted[k].column] = present[k].column;
            model->is_found[wanted[k].column] = given->is_found[present[k].column] = true;
        }
    }
}

status columns_locate(const table *rows, text_list names, size_t *origin, failure *error) {
    pool memory = {0};
    side model = side_create(names, &memory), given = side_create(rows->column_names, &memory);
    const status result = pool_check(&memory, error);
    for (size_t j = 0; j < names.count; j++)
        origin[j] = NO_COLUMN;
    for (spelling how = 0; result == STATUS_OK && how < SPELLINGS; how++)
        match_runs(&model, &given, how, origin);
    pool_free(&memory);
    return result;
}

status columns_tell_absent(const table *rows, text_list names, const size_t *origin, bool may_lack,
                           const logger *log, failure *error) {
    name_list absent = {0};
    bool is_repeated = false;
    for (size_t j = 0; j < names.count; j++) {
        if (origin[j] != NO_COLUMN)
            continue;
        if (absent.count == 0)
            is_repeated = names_include(&rows->column_names, text_at(&names, j));
        name_list_add(&absent, text_at(&names, j));
    }
    if (absent.count == 0)
        return STATUS_OK;
    const char *why = is_repeated ? " (a name that repeats must do so as often as in the fit)" : "";
    if (may_lack && absent.count < names.count) {
        log_warning(log, "%s lacks %zu of the model's %zu columns, which count as missing: %s%s",
                    rows->source, absent.count, names.count, name_list_close(&absent), why);
        return STATUS_OK;
    }
    failure_describe(error, "%s lacks %zu of the model's %zu columns: %s%s", rows->source,
                     absent.count, names.count, name_list_close(&absent), why);
    if (absent.count == names.count && absent.count > 1)
        failure_hint(error, "if they are its rows, add --transpose");
    return STATUS_BAD_INPUT;
}

/* The table has the columns that are there, in their order. */
static status open_gaps(const comm *ranks, table *rows, const size_t *origin, size_t count,
                        failure *error) {
    const size_t width = rows->column_names.width;
    const double bytes = (double)rows->rows.count * (double)count * sizeof(double);
    TRY(comm_check_memory(ranks, rows->memory.bytes + bytes, rows->source, error));
    double *values = pool_doubles(&rows->memory, rows->rows.count, count);
    const text_list names = {pool_take(&rows->memory, count, width), count, width};
    TRY(comm_check_pool(ranks, &rows->memory, error));
    for (size_t j = 0, present = 0; j < count; j++)
        if (origin[j] != NO_COLUMN)
            memcpy(text_at(&names, j), text_at(&rows->column_names, present++), width);
    for (size_t n = 0; n < rows->rows.count; n++) {
        double *entries = values + n * count;
        table_load_row(rows, n, entries);
        for (size_t j = count, present = rows->columns; j-- > 0;)
            entries[j] = origin[j] == NO_COLUMN ? NAN : entries[--present];
    }
    pool_give_back(&rows->memory, rows->values);
    pool_give_back(&rows->memory, rows->stored.values);
    pool_give_back(&rows->memory, rows->stored.columns);
    rows->stored = (sparse_storage){0};
    rows->values = values;
    rows->columns = count;
    rows->column_names = names;
    return STATUS_OK;
}

static status keep_present(table *rows, const size_t *origin, size_t count, failure *error) {
    pool memory = {0};
    size_t *present = pool_take(&memory, count, sizeof *present), found = 0;
    for (size_t j = 0; present && j < count; j++)
        if (origin[j] != NO_COLUMN)
            present[found++] = origin[j];
    const status result =
        present ? table_keep_columns(rows, present, found, error) : pool_check(&memory, error);
    pool_free(&memory);
    return result;
}

status columns_take(const comm *ranks, table *rows, const size_t *origin, size_t count,
                    failure *error) {
    TRY(comm_agree(ranks, keep_present(rows, origin, count, error), error));
    if (rows->columns < count)
        TRY(open_gaps(ranks, rows, origin, count, error));
    return table_inspect(ranks, rows, error);
}

static status match_by_name(const comm *ranks, table *rows, text_list names, bool may_lack,
                            const logger *log, pool *memory, failure *error) {
    size_t *origin = pool_take(memory, names.count, sizeof *origin), present = 0, moved = 0;
    TRY(comm_check_pool(ranks, memory, error));
    TRY(comm_agree(ranks, columns_locate(rows, names, origin, error), error));
    TRY(columns_tell_absent(rows, names, origin, may_lack, log, error));
    for (size_t j = 0; j < names.count; j++) {
        present += origin[j] != NO_COLUMN;
        moved += origin[j] != j;
    }
    if (moved == 0 && present == rows->columns)
        return STATUS_OK;
    log_note(log, "%s: columns matched by name; %zu that the fit never saw %s left out",
             rows->source, rows->columns - present, rows->columns - present == 1 ? "is" : "are");
    return columns_take(ranks, rows, origin, names.count, error);
}

status columns_match(const comm *ranks, table *rows, size_t count, text_list names, bool may_lack,
                     const logger *log, failure *error) {
    if (names.width == 0 || rows->column_names.width == 0)
        return rows->columns == count
                   ? STATUS_OK
                   : REFUSE(error, "%s has %zu column%s, but the model has %zu", rows->source,
                            rows->columns, text_plural(rows->columns), count);
    pool memory = {0};
    const status result = match_by_name(ranks, rows, names, may_lack, log, &memory, error);
    pool_free(&memory);
    return result;
}
