#include "api/covariates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "fit/prepare/prepare.h"
#include "io/choose/fields.h"

/* As "2" or "2=7", which a table without names gives for its second column or a code in it. */
static bool is_by_position(const char *name, size_t columns) {
    char *end;
    const long position = strtol(name, &end, 10);
    if (position < 1 || (size_t)position > columns)
        return false;
    if (*end != '=')
        return !*end;
    const char *level = end + 1;
    return isfinite(strtod(level, &end)) && end != level && !*end;
}

/* --depth-covariate makes this one from the data. */
static bool is_added(const ardent_result *model, const char *name) {
    return bundle_find(result_preparation(model), "preparation/adds_depth") &&
           strcmp(name, DEPTH_NAME) == 0;
}

static status check_indicator(const table *given, size_t column, failure *error) {
    for (size_t n = 0; n < given->rows.count; n++) {
        const double value = table_entry(given, n, column);
        if (value != 0 && value != 1)
            return REFUSE(error,
                          "column %zu of the covariates stands for the level %s, and takes 0 or 1, "
                          "but row %" PRIu64 " has %g",
                          column + 1, text_name_or_number(&given->column_names, column).text,
                          given->rows.first + n + 1, value);
    }
    return STATUS_OK;
}

status covariates_name_as_fitted(const ardent_result *model, table *given, failure *error) {
    const text_list all = bundle_names(result_stored(model), ROLES[TABLE_COVARIATES].column_names);
    const double *is_level = bundle_doubles(result_stored(model), "covariates/is_level");
    name_list wanted = {0};
    bool had_names = false;
    for (size_t j = 0; j < all.count; j++)
        if (!is_added(model, text_at(&all, j))) {
            name_list_add(&wanted, text_at(&all, j));
            had_names |= !is_by_position(text_at(&all, j), all.count);
        }
    if (!had_names)
        return STATUS_OK;
    if (given->columns != wanted.count)
        return REFUSE(error,
                      "the covariates have %zu column%s, but this model takes %zu, in the order of "
                      "its names/covariates and with 0 or 1 for each level: %s",
                      given->columns, text_plural(given->columns), wanted.count,
                      name_list_close(&wanted));
    given->column_names =
        (text_list){pool_take(&given->memory, wanted.count, all.width), wanted.count, all.width};
    TRY(pool_check(&given->memory, error));
    for (size_t j = 0, column = 0; j < all.count; j++) {
        if (is_added(model, text_at(&all, j)))
            continue;
        memcpy(text_at(&given->column_names, column), text_at(&all, j), all.width);
        if (is_level && is_level[j] != 0)
            TRY(check_indicator(given, column, error));
        column++;
    }
    return STATUS_OK;
}
