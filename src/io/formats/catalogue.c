#include "io/formats/catalogue.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/formats/shape.h"
#include "io/formats/trials.h"

enum { MOST_LISTED = 20, ENTRY_BYTES = 400 };

static void list_entry(listing *list, const char *name, const char *remark, double entries) {
    const size_t used = strlen(list->text), left = sizeof list->text - used;
    if (list->listed < MOST_LISTED && left > ENTRY_BYTES)
        snprintf(list->text + used, left, "%s%.200s (%s)", list->listed++ ? ", " : "", name,
                 remark);
    else if (list->count == list->listed)
        snprintf(list->text + used, left, ", ...");
    list->count++;
    list->most_entries = fmax(list->most_entries, entries);
}

static const listing *candidates(const catalogue *found) {
    return found->tables.count ? &found->tables : &found->trials;
}

static void add_array(catalogue *found, listing *list, const char *name, phrase shape,
                      double entries) {
    const bool is_largest = list->count == 0 || entries > list->most_entries;
    list_entry(list, name, shape.text, entries);
    if (is_largest && list == candidates(found))
        snprintf(found->largest, sizeof found->largest, "%s", name);
}

void catalogue_add(catalogue *found, const char *name, uint64_t rows, uint64_t columns) {
    add_array(found, &found->tables, name, shape_phrase((uint64_t[]){rows, columns}, 2, false),
              (double)rows * (double)columns);
}

void catalogue_add_trials(catalogue *found, const char *name, const uint64_t extents[3],
                          bool is_reversed) {
    add_array(found, &found->trials, name, shape_phrase(extents, AXES, is_reversed),
              (double)extents[0] * (double)extents[1] * (double)extents[2]);
}

void catalogue_pass_over(catalogue *found, const char *name, const char *why, double entries) {
    phrase remark;
    snprintf(remark.text, sizeof remark.text, "it %s", why);
    list_entry(&found->others, name, remark.text, entries);
}

typedef struct {
    char text[2 * sizeof(listing)];
} joined_lists;

/* Empty if both lists are. */
static joined_lists join(const char *lead, const listing *first, const listing *second) {
    joined_lists both;
    snprintf(both.text, sizeof both.text, "%s%s%s%s", first->count + second->count ? lead : "",
             first->text, first->count && second->count ? ", " : "", second->text);
    return both;
}

static status hint_at_largest(const catalogue *found, const char *path, failure *error) {
    const size_t count = candidates(found)->count;
    if (count > 0)
        failure_hint(error, "name one, as in %s:%s%s", path, found->largest,
                     count > 1 ? " (the largest)" : "");
    return STATUS_BAD_INPUT;
}

status catalogue_choose_only(const catalogue *found, const table_request *request, failure *error) {
    static const listing none = {0};
    const listing *among = candidates(found), *others = &found->others;
    const bool has_tables = found->tables.count > 0;
    const listing *trials = has_tables ? &found->trials : &none;
    const joined_lists passed = join("; passed over: ", trials, others);
    if (among->count == 0)
        return REFUSE(error, "%s holds no array of real numbers with %s dimensions%s",
                      request->path, request->axes ? "one, two or three" : "one or two",
                      passed.text);
    if (!has_tables && !request->axes) {
        failure_describe(error, "%s holds %s%s", request->path, among->text, passed.text);
        return trials_refuse_role(error->message, error);
    }
    if (among->count > 1) {
        failure_describe(error, "%s holds %zu %s: %s%s", request->path, among->count,
                         has_tables ? "tables" : "arrays with three axes", among->text,
                         passed.text);
        return hint_at_largest(found, request->path, error);
    }
    const bool doubtful =
        *passed.text && fmax(trials->most_entries, others->most_entries) >= among->most_entries;
    log_line(request->log, doubtful ? LOG_WARNING : LOG_NOTE, "%s: chose %s%s%s", request->path,
             among->text, passed.text,
             doubtful ? ". Name the table that you mean, as FILE:NAME" : "");
    return STATUS_OK;
}

status catalogue_refuse_name(const catalogue *found, const char *path, const char *name,
                             const char *why, failure *error) {
    const joined_lists arrays = join("", &found->tables, &found->trials);
    const char *held = *arrays.text ? arrays.text : "none";
    if (why)
        failure_describe(error,
                         "%s:%s %s, not a matrix of real numbers; of those, the file holds %s",
                         path, name, why, held);
    else
        failure_describe(error, "%s has no table named '%s'; it holds %s", path, name, held);
    return hint_at_largest(found, path, error);
}
