#include "api/handles.h"

#include <stdlib.h>

#include "base/numbers.h"

void result_widen_numbers(ardent_result *result) {
    for (array *item = result->arrays.first; item; item = item->next) {
        if (item->type != ELEMENT_INTEGER && item->type != ELEMENT_FLOAT)
            continue;
        double *values = pool_doubles(&result->arrays.memory, array_length(item), 1);
        if (!values)
            return;
        for (size_t i = 0; i < array_length(item); i++)
            values[i] = item->type == ELEMENT_FLOAT ? (double)((const float *)item->data)[i]
                                                    : (double)((const int64_t *)item->data)[i];
        item->data = values;
        item->type = ELEMENT_DOUBLE;
        item->width = sizeof *values;
    }
}

static const array *find(const ardent_result *result, const char *name) {
    return result && name ? bundle_find(&result->arrays, name + (*name == '/')) : NULL;
}

static size_t rows_held(const array *item) {
    return item->sharded ? item->rows.count : item->dims ? item->shape[0] : 1;
}

ardent_table ardent_numbers(const ardent_result *result, const char *name) {
    const array *item = find(result, name);
    if (!item || item->type != ELEMENT_DOUBLE)
        return (ardent_table){0};
    return (ardent_table){item->data, rows_held(item), array_row_length(item)};
}

const char *ardent_text(const ardent_result *result, const char *name) {
    const array *item = find(result, name);
    return item && item->type == ELEMENT_TEXT && item->dims == 0 ? item->data : NULL;
}

const char *ardent_text_at(const ardent_result *result, const char *name, size_t index) {
    const array *item = find(result, name);
    if (!item || item->type != ELEMENT_TEXT || index >= array_length(item))
        return NULL;
    return (const char *)item->data + index * item->width;
}

size_t ardent_array_count(const ardent_result *result) {
    size_t count = 0;
    for (const array *item = result ? result->arrays.first : NULL; item; item = item->next)
        count++;
    return count;
}

ardent_array ardent_array_at(const ardent_result *result, size_t index) {
    const array *item = result ? result->arrays.first : NULL;
    for (; item && index > 0; index--)
        item = item->next;
    if (!item)
        return (ardent_array){0};
    ardent_array about = {.name = item->name,
                          .is_text = item->type == ELEMENT_TEXT,
                          .is_sharded = item->sharded,
                          .axes = item->dims,
                          .first_row = item->sharded ? item->rows.first : 0,
                          .rows = rows_held(item)};
    for (size_t axis = 0; axis < COUNT_OF(about.shape); axis++)
        about.shape[axis] = axis < item->dims ? item->shape[axis] : 1;
    return about;
}

void ardent_release(ardent_result *result) {
    if (!result)
        return;
    bundle_free(&result->arrays);
    bundle_free(&result->preparation);
    bundle_free(&result->stored);
    free(result);
}
