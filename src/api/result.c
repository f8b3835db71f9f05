#include "api/handles.h"

#include <stdlib.h>

void result_widen_integers(ardent_result *result) {
    for (array *item = result->arrays.first; item; item = item->next) {
        if (item->type != ELEMENT_INTEGER)
            continue;
        double *values = pool_doubles(&result->arrays.memory, array_length(item), 1);
        if (!values)
            return;
        for (size_t i = 0; i < array_length(item); i++)
            values[i] = (double)((const int64_t *)item->data)[i];
        item->data = values;
        item->type = ELEMENT_DOUBLE;
    }
}

static const array *find(const ardent_result *result, const char *name) {
    return result && name ? bundle_find(&result->arrays, name + (*name == '/')) : NULL;
}

ardent_table ardent_numbers(const ardent_result *result, const char *name) {
    const array *item = find(result, name);
    if (!item || item->type != ELEMENT_DOUBLE)
        return (ardent_table){0};
    const size_t rows = item->sharded ? item->rows.count : item->dims ? item->shape[0] : 1;
    return (ardent_table){item->data, rows, array_row_length(item)};
}

const char *ardent_text(const ardent_result *result, const char *name) {
    const array *item = find(result, name);
    return item && item->type == ELEMENT_TEXT && item->dims == 0 ? item->data : NULL;
}

void ardent_release(ardent_result *result) {
    if (result)
        bundle_free(&result->arrays);
    free(result);
}
