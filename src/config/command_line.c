#include "config/command_line.h"

#include <stdio.h>
#include <string.h>

#include "config/views.h"

static bool belongs(const settings *values, const option *entry) {
    const bool is_of_sources = entry->type == OPTION_PATH || entry == option_find("transpose") ||
                               entry == option_find("axes");
    return entry->commands & COMMAND_FIT && option_serves_model(entry, values->model) &&
           (entry->role == ROLE_DEFINES || entry->role == ROLE_ADDS_PART ||
            entry->role == ROLE_ADDS_TABLE || entry->role == ROLE_PREPARES ||
            (entry->role == ROLE_STEERS && is_of_sources));
}

/* "1,2,3" as "1-3". */
static void shorten_run(const size_choice *sizes, char text[VALUE_BYTES]) {
    const size_t last = sizes->all[sizes->count - 1];
    if (sizes->count > 1 && last - sizes->value == sizes->count - 1)
        snprintf(text, VALUE_BYTES, "%zu-%zu", sizes->value, last);
}

/* False once it is too long. A list is joined to its option where it starts with a dash, which
 * text_quote would take for a path's. */
static bool append(command_line *line, const option *entry, const char *value) {
    const size_t used = strlen(line->text), left = sizeof line->text - used;
    if (entry->type == OPTION_FLAG)
        return (size_t)snprintf(line->text + used, left, " --%s%s", entry->name,
                                strcmp(value, "on") == 0 ? "" : "=off") < left;
    if (entry->type == OPTION_LIST && *value == '-') {
        char joined[VALUE_BYTES + WORD_BYTES];
        snprintf(joined, sizeof joined, "=%s", value);
        return (size_t)snprintf(line->text + used, left, " --%s%s", entry->name,
                                text_quote(joined).text) < left;
    }
    return (size_t)snprintf(line->text + used, left, " --%s %s", entry->name,
                            text_quote(value).text) < left;
}

static bool append_views(command_line *line, const option *entry, const char *list) {
    bool fits = true;
    for (view_source one; fits && view_list_next(&list, &one);) {
        char text[VALUE_BYTES] = "";
        fits = view_list_add(text, one.name, one.source) && append(line, entry, text);
    }
    return fits;
}

command_line command_line_of(const char *name, const settings *values, const char *suffix) {
    command_line line;
    char text[VALUE_BYTES];
    bool fits = *values->data && *values->out;
    snprintf(line.text, sizeof line.text, "ardent %s", name);
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL && fits; entry++) {
        settings_format(values, entry, text);
        if (entry->type == OPTION_SIZES)
            shorten_run((const void *)((const char *)values + entry->offset), text);
        if (belongs(values, entry) && settings_given(values, entry) &&
            strcmp(text, entry->fallback) != 0)
            fits = entry->type == OPTION_VIEWS ? append_views(&line, entry, text)
                                               : append(&line, entry, text);
    }
    size_t length = strlen(values->out);
    while (length > 0 && values->out[length - 1] == '/')
        length--;
    snprintf(text, sizeof text, "%.*s%s", (int)length, values->out, suffix);
    return fits && append(&line, option_find("out"), text) ? line : (command_line){0};
}
