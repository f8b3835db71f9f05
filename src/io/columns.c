#include "io/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/choose/edit.h"
#include "io/csv_write.h"

/* What is left of a name that is exported and read again: no guard, and no padding. */
static text_list bare_names(const text_list *names, pool *memory) {
    const text_list bare = {pool_take(memory, names->count, names->width), names->count,
                            names->width};
    for (size_t i = 0; bare.cells && i < names->count; i++) {
        const char *name = csv_unguarded(text_at(names, i));
        name += strspn(name, " \t");
        size_t length = strlen(name);
        while (length > 0 && strchr(" \t", name[length - 1]))
            length--;
        memcpy(text_at(&bare, i), name, length);
    }
    return bare;
}

static int by_name_then_place(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    const int order = strcmp(left, right);
    return order != 0 ? order : (left > right) - (left < right);
}

static const char **sorted(const text_list *names, pool *memory) {
    const char **order = pool_take(memory, names->count, sizeof *order);
    for (size_t i = 0; order && i < names->count; i++)
        order[i] = text_at(names, i);
    if (order)
        qsort(order, names->count, sizeof *order, by_name_then_place);
    return order;
}

static size_t index_in(const text_list *names, const char *name) {
    return (size_t)(name - names->cells) / names->width;
}

/* origin[j]: the table's column that has the model's name j. */
static status find_origins(const table *rows, const text_list *names, size_t *origin, pool *memory,
                           failure *error) {
    enum { MOST_NAMED = 8 };
    const text_list model = bare_names(names, memory),
                    given = bare_names(&rows->column_names, memory);
    TRY(pool_check(memory, error));
    const char **wanted = sorted(&model, memory), **present = sorted(&given, memory);
    TRY(pool_check(memory, error));
    char lacking[MOST_NAMED * (sizeof(phrase) + 2)] = "";
    size_t missing = 0;
    for (size_t i = 0, next = 0, used = 0; i < names->count; i++) {
        while (next < rows->columns && strcmp(present[next], wanted[i]) < 0)
            next++;
        const size_t column = index_in(&model, wanted[i]);
        if (next < rows->columns && strcmp(present[next], wanted[i]) == 0)
            origin[column] = index_in(&given, present[next++]);
        else if (missing++ < MOST_NAMED)
            used += (size_t)snprintf(lacking + used, sizeof lacking - used, "%s%s",
                                     used ? ", " : "", text_name_or_number(names, column).text);
    }
    if (missing > 0)
        return REFUSE(error, "%s lacks %zu of the model's %zu columns: %s%s", rows->source, missing,
                      names->count, lacking, missing > MOST_NAMED ? ", ..." : "");
    return STATUS_OK;
}

static size_t run_length(const char *const *names, size_t left) {
    size_t length = 0;
    while (length < left && strcmp(names[length], names[0]) == 0)
        length++;
    return length;
}

static status locate(const table *rows, const text_list *names, size_t *origin, pool *memory,
                     failure *error) {
    const text_list model = bare_names(names, memory),
                    given = bare_names(&rows->column_names, memory);
    TRY(pool_check(memory, error));
    const char **wanted = sorted(&model, memory), **present = sorted(&given, memory);
    TRY(pool_check(memory, error));
    for (size_t i = 0, next = 0; i < names->count;) {
        while (next < rows->columns && strcmp(present[next], wanted[i]) < 0)
            next++;
        const size_t times = run_length(wanted + i, names->count - i);
        const bool found = next < rows->columns && strcmp(present[next], wanted[i]) == 0 &&
                           run_length(present + next, rows->columns - next) == times;
        for (size_t k = 0; k < times; k++, i++)
            origin[index_in(&model, wanted[i])] =
                found ? index_in(&given, present[next + k]) : NO_COLUMN;
    }
    return STATUS_OK;
}

status columns_locate(const table *rows, text_list names, size_t *origin, failure *error) {
    pool memory = {0};
    const status result = locate(rows, &names, origin, &memory, error);
    pool_free(&memory);
    return result;
}

static int by_value(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Sorts `origin`. */
static size_t first_unused(size_t *origin, size_t count) {
    size_t column = 0;
    qsort(origin, count, sizeof *origin, by_value);
    while (column < count && origin[column] == column)
        column++;
    return column;
}

static status match(table *rows, size_t count, const text_list *names, const logger *log,
                    pool *memory, failure *error) {
    const bool by_name = names->width > 0 && rows->column_names.width > 0;
    size_t *origin = pool_take(memory, count, sizeof *origin);
    TRY(pool_check(memory, error));
    if (by_name)
        TRY(find_origins(rows, names, origin, memory, error));
    if (by_name && rows->columns > count)
        return REFUSE(error, "%s has %zu columns, but the model has %zu: it knows no column %s",
                      rows->source, rows->columns, count,
                      text_name_or_number(&rows->column_names, first_unused(origin, count)).text);
    if (rows->columns != count)
        return REFUSE(error, "%s has %zu column%s, but the model has %zu", rows->source,
                      rows->columns, text_plural(rows->columns), count);
    size_t moved = 0;
    for (size_t j = 0; by_name && j < count; j++)
        moved += origin[j] != j;
    if (moved == 0)
        return STATUS_OK;
    log_note(log, "%s: columns matched by name; %zu were in other places", rows->source, moved);
    return table_keep_columns(rows, origin, count, error);
}

status columns_match(table *rows, size_t count, text_list names, const logger *log,
                     failure *error) {
    pool memory = {0};
    const status result = match(rows, count, &names, log, &memory, error);
    pool_free(&memory);
    return result;
}
