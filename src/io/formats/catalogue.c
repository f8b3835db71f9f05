#include "io/formats/catalogue.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LISTED = 20, ENTRY_BYTES = 400 };

static void list_entry(listing *list, const char *name, const char *remark, double cells) {
    const size_t used = strlen(list->text), left = sizeof list->text - used;
    if (list->listed < MOST_LISTED && left > ENTRY_BYTES)
        snprintf(list->text + used, left, "%s%.200s (%s)", list->listed++ ? ", " : "", name,
                 remark);
    else if (list->count == list->listed)
        snprintf(list->text + used, left, ", ...");
    list->count++;
    list->most_cells = fmax(list->most_cells, cells);
}

void catalogue_add(catalogue *found, const char *name, uint64_t rows, uint64_t columns) {
    const double cells = (double)rows * (double)columns;
    if (found->tables.count == 0 || cells > found->tables.most_cells)
        snprintf(found->largest, sizeof found->largest, "%s", name);
    phrase shape;
    snprintf(shape.text, sizeof shape.text, "%" PRIu64 " x %" PRIu64, rows, columns);
    list_entry(&found->tables, name, shape.text, cells);
}

void catalogue_pass_over(catalogue *found, const char *name, const char *why, double cells) {
    phrase remark;
    snprintf(remark.text, sizeof remark.text, "it %s", why);
    list_entry(&found->others, name, remark.text, cells);
}

static const char *before_others(const catalogue *found) {
    return found->others.count ? "; passed over: " : "";
}

static status hint_at_largest(const catalogue *found, const char *path, failure *error) {
    if (found->tables.count > 0)
        failure_hint(error, "name one, as in %s:%s%s", path, found->largest,
                     found->tables.count > 1 ? " (the largest)" : "");
    return STATUS_BAD_INPUT;
}

status catalogue_choose_only(const catalogue *found, const table_request *request, failure *error) {
    const listing *tables = &found->tables, *others = &found->others;
    if (tables->count == 0)
        return REFUSE(error, "%s holds no array of real numbers with one or two dimensions%s%s",
                      request->path, before_others(found), others->text);
    if (tables->count > 1) {
        failure_describe(error, "%s holds %zu tables: %s%s%s", request->path, tables->count,
                         tables->text, before_others(found), others->text);
        return hint_at_largest(found, request->path, error);
    }
    const bool doubtful = others->count > 0 && others->most_cells >= tables->most_cells;
    log_line(request->log, doubtful ? LOG_WARNING : LOG_NOTE, "%s: chose %s%s%s%s", request->path,
             tables->text, before_others(found), others->text,
             doubtful ? ". Name the table that you mean, as FILE:NAME" : "");
    return STATUS_OK;
}

status catalogue_refuse_name(const catalogue *found, const char *path, const char *name,
                             const char *why, failure *error) {
    const char *held = found->tables.count ? found->tables.text : "none";
    if (why)
        failure_describe(error,
                         "%s:%s %s, not a matrix of real numbers; of those, the file holds %s",
                         path, name, why, held);
    else
        failure_describe(error, "%s has no table named '%s'; it holds %s", path, name, held);
    return hint_at_largest(found, path, error);
}
