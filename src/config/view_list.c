#include "config/view_list.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

size_t view_take_pair(const char **list, const char *ends, view_source *out) {
    const char *name = *list + strspn(*list, " "), *end = name + strcspn(name, ends),
               *value = name + min_size(strcspn(name, "="), (size_t)(end - name));
    size_t length = (size_t)(value - name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    value += value < end ? 1 + strspn(value + 1, " ") : 0;
    snprintf(out->name, sizeof out->name, "%.*s", (int)length, name);
    snprintf(out->source, sizeof out->source, "%.*s", (int)(end - value), value);
    *list = end + (*end != '\0');
    return length;
}

bool view_list_next(const char **list, view_source *out) {
    return **list && view_take_pair(list, "\n", out) > 0;
}

bool view_add_pair(char list[PATH_MAX], const char *between, const char *name, const char *value) {
    const size_t used = strlen(list), left = PATH_MAX - used;
    return (size_t)snprintf(list + used, left, "%s%s=%s", used ? between : "", name, value) < left;
}

bool view_list_add(char list[PATH_MAX], const char *name, const char *source) {
    return view_add_pair(list, "\n", name, source);
}

status view_name_check(const char *name, size_t length, failure *error) {
    if (length == 0 || length >= VIEW_NAME_BYTES || strspn(name, NAME_LETTERS) < length ||
        *name == '-')
        return REFUSE(error,
                      "a view's name has 1 to %d letters, digits, _ or inner -, unlike '%.100s'",
                      VIEW_NAME_BYTES - 1, name);
    if (strcasecmp(name, FIRST_VIEW_TITLE) == 0)
        return REFUSE(error, "a view cannot be named '%s', which stands for --data", name);
    return STATUS_OK;
}

static size_t count_named(const char *list, const char *name,
                          int (*compare)(const char *, const char *)) {
    size_t count = 0;
    for (view_source one; view_list_next(&list, &one);)
        count += compare(one.name, name) == 0;
    return count;
}

bool view_list_has(const char *list, const char *name) {
    return count_named(list, name, strcmp) > 0;
}

/* Names that differ only in case would export to one file on some systems. */
status view_list_check(const char *list, failure *error) {
    size_t count = 1;
    for (const char *rest = list; *rest; count++) {
        const char *line = rest;
        view_source one;
        const size_t length = view_take_pair(&rest, "\n", &one);
        if (!*one.source)
            return REFUSE(error, "--view takes NAME=SOURCE, as in protein=adt.csv, not '%.*s'",
                          (int)min_size(100, strcspn(line, "\n")), line);
        TRY(view_name_check(one.name, length, error));
        if (count_named(list, one.name, strcasecmp) > 1)
            return REFUSE(error, "--view names '%s' twice", one.name);
    }
    if (count > MOST_VIEWS)
        return REFUSE(error, "--view is given %zu times; the limit is %d", count - 1,
                      MOST_VIEWS - 1);
    return STATUS_OK;
}

bool view_lists_agree(const char *first, const char *second) {
    view_source a, b;
    while (view_list_next(&first, &a))
        if (!view_list_next(&second, &b) || strcmp(a.name, b.name) != 0)
            return false;
    return !*second;
}
