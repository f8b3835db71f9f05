#include "io/formats/catalogue.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LISTED = 20, ENTRY_BYTES = 256 };

void catalogue_add(catalogue *tables, const char *name, uint64_t rows, uint64_t columns) {
    if (tables->count++ == 0)
        snprintf(tables->first, sizeof tables->first, "%s", name);
    const size_t used = strlen(tables->list), left = sizeof tables->list - used;
    if (tables->listed < MOST_LISTED && left > ENTRY_BYTES)
        snprintf(tables->list + used, left, "%s%.200s (%" PRIu64 " x %" PRIu64 ")",
                 tables->listed++ ? ", " : "", name, rows, columns);
}

static const char *list_ending(const catalogue *tables) {
    return tables->listed < tables->count ? ", ..." : "";
}

status catalogue_expect_one(const catalogue *tables, const char *path, failure *error) {
    if (tables->count == 1)
        return STATUS_OK;
    if (tables->count == 0)
        return REFUSE(error, "%s holds no array of real numbers with one or two dimensions", path);
    failure_describe(error, "%s holds %zu tables: %s%s", path, tables->count, tables->list,
                     list_ending(tables));
    failure_hint(error, "name one, as in %s:%s", path, tables->first);
    return STATUS_BAD_INPUT;
}

void catalogue_describe_absent(const catalogue *tables, const char *path, const char *name,
                               failure *error) {
    failure_describe(error, "%s has no table named '%s'; it holds %s%s", path, name,
                     tables->count ? tables->list : "none", list_ending(tables));
}
