#include "io/bundle.h"
#include "base/controls.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t array_row_length(const array *item) {
    size_t length = 1;
    for (size_t axis = 1; axis < item->dims; axis++)
        length *= item->shape[axis];
    return length;
}

size_t array_length(const array *item) {
    const size_t rows = item->sharded ? item->rows.count : item->dims ? item->shape[0] : 1;
    return rows * array_row_length(item);
}

void bundle_put(bundle *arrays, const char *name, array item) {
    array **place = &arrays->first;
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (!*place)
        *place = pool_take(&arrays->memory, 1, sizeof(array));
    if (!*place)
        return;
    snprintf(item.name, sizeof item.name, "%s", name);
    if (item.type != ELEMENT_TEXT)
        item.width = item.type == ELEMENT_FLOAT ? sizeof(float) : sizeof(double);
    if (item.sharded)
        item.shape[0] = item.rows.total;
    item.next = (*place)->next;
    **place = item;
}

void bundle_put_vector(bundle *arrays, const char *name, const double *data, size_t count) {
    bundle_put(arrays, name, (array){.dims = 1, .shape = {count}, .data = (void *)data});
}

void bundle_put_matrix(bundle *arrays, const char *name, const double *data, size_t rows,
                       size_t columns) {
    bundle_put(arrays, name, (array){.dims = 2, .shape = {rows, columns}, .data = (void *)data});
}

void bundle_put_integers(bundle *arrays, const char *name, const int64_t *data, size_t count) {
    bundle_put(arrays, name,
               (array){.type = ELEMENT_INTEGER, .dims = 1, .shape = {count}, .data = (void *)data});
}

void bundle_put_names(bundle *arrays, const char *name, text_list names) {
    const array item = {.type = ELEMENT_TEXT,
                        .width = names.width,
                        .dims = 1,
                        .shape = {names.count},
                        .data = names.entries};
    if (names.width > 0)
        bundle_put(arrays, name, item);
}

static array sharded(const void *data, shard rows, size_t columns) {
    return (array){.dims = columns ? 2 : 1,
                   .shape = {rows.total, columns},
                   .sharded = true,
                   .rows = rows,
                   .data = (void *)data};
}

void bundle_put_rows(bundle *arrays, const char *name, const double *data, shard rows,
                     size_t columns) {
    bundle_put(arrays, name, sharded(data, rows, columns));
}

void bundle_put_row_names(bundle *arrays, const char *name, text_list names, shard rows,
                          size_t columns) {
    array item = sharded(names.entries, rows, columns);
    item.type = ELEMENT_TEXT;
    item.width = names.width;
    if (names.width > 0)
        bundle_put(arrays, name, item);
}

static void put_copy(bundle *arrays, const char *name, element_type type, const void *value,
                     size_t bytes) {
    void *copy = pool_take(&arrays->memory, 1, bytes);
    if (copy)
        bundle_put(arrays, name,
                   (array){.type = type, .width = bytes, .data = memcpy(copy, value, bytes)});
}

void bundle_put_copy(bundle *arrays, const char *name, const double *values, size_t count) {
    double *copy = pool_doubles(&arrays->memory, count, 1);
    if (copy)
        bundle_put_vector(arrays, name, memcpy(copy, values, count * sizeof *copy), count);
}

void bundle_put_number(bundle *arrays, const char *name, double value) {
    put_copy(arrays, name, ELEMENT_DOUBLE, &value, sizeof value);
}

void bundle_put_integer(bundle *arrays, const char *name, int64_t value) {
    put_copy(arrays, name, ELEMENT_INTEGER, &value, sizeof value);
}

void bundle_put_text(bundle *arrays, const char *name, const char *text) {
    put_copy(arrays, name, ELEMENT_TEXT, text, strlen(text) + 1);
}

void bundle_add_line(bundle *arrays, const char *name, const char *format, ...) {
    char line[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_blank_controls(line);
    const char *before = bundle_text(arrays, name);
    const size_t bytes = strlen(before) + strlen(line) + 2;
    char *joined = pool_take(&arrays->memory, 1, bytes);
    if (!joined)
        return;
    snprintf(joined, bytes, "%s%s\n", before, line);
    bundle_put(arrays, name, (array){.type = ELEMENT_TEXT, .width = bytes, .data = joined});
}

const array *bundle_find(const bundle *arrays, const char *name) {
    const array *item = arrays->first;
    while (item && strcmp(item->name, name) != 0)
        item = item->next;
    return item;
}

const double *bundle_doubles(const bundle *arrays, const char *name) {
    const array *item = bundle_find(arrays, name);
    return item && item->type == ELEMENT_DOUBLE ? item->data : NULL;
}

double bundle_number(const bundle *arrays, const char *name) {
    const array *item = bundle_find(arrays, name);
    if (!item || array_length(item) != 1)
        return NAN;
    if (item->type == ELEMENT_INTEGER)
        return (double)*(const int64_t *)item->data;
    return item->type == ELEMENT_DOUBLE ? *(const double *)item->data : NAN;
}

const char *bundle_text(const bundle *arrays, const char *name) {
    const text_list list = bundle_names(arrays, name);
    return list.count == 1 ? list.entries : "";
}

text_list bundle_names(const bundle *arrays, const char *name) {
    const array *item = bundle_find(arrays, name);
    if (!item || item->type != ELEMENT_TEXT)
        return (text_list){0};
    return (text_list){.entries = item->data, .count = array_length(item), .width = item->width};
}

size_t bundle_extent(const bundle *arrays, const char *name, size_t axis) {
    const array *item = bundle_find(arrays, name);
    return item && axis < item->dims ? item->shape[axis] : 0;
}

void bundle_free(bundle *arrays) {
    pool_free(&arrays->memory);
    arrays->first = NULL;
}
