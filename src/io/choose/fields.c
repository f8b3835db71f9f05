#include "io/choose/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/label.h"
#include "base/nearest.h"
#include "io/formats/format.h"
#include "io/formats/text_token.h"

enum { NAMES_LISTED = 8, NAMES_SUGGESTED = 3 };

const char *field_name(field one) {
    const table *rows = one.of;
    if (field_is_numeric(one))
        return rows->column_names.width ? text_at(&rows->column_names, one.index) : "";
    if (!field_is_row_names(one))
        return text_at(&rows->label_names, one.index - rows->columns - 1);
    return rows->row_heading ? rows->row_heading : rows->row_names.width ? "row" : "";
}

static const char *stored_text(field one, size_t row) {
    const table *rows = one.of;
    if (field_is_row_names(one))
        return rows->row_names.width ? text_at(&rows->row_names, row) : "";
    const size_t label = one.index - rows->columns - 1;
    return rows->labels.width ? text_at(&rows->labels, row * rows->label_names.count + label) : "";
}

double field_number(field one, size_t row) {
    if (!field_is_numeric(one))
        return label_number(stored_text(one, row));
    const held_entries held = table_held_entries(one.of, row);
    for (size_t i = 0; held.columns && i < held.count; i++)
        if (held.columns[i] == one.index)
            return held.values[i];
    return held.columns ? 0 : held.values[one.index];
}

static const char *spell(double value, phrase *room) {
    *room = isnan(value) ? (phrase){""} : text_exactly(value + 0.0);
    return room->text;
}

const char *field_text(field one, size_t row, phrase *room) {
    return field_is_numeric(one) ? spell(field_number(one, row), room) : stored_text(one, row);
}

size_t field_width(field one) {
    enum { NUMBER_BYTES = 25 /* -1.2345678901234567e-100 */ };
    return field_is_numeric(one)     ? NUMBER_BYTES
           : field_is_row_names(one) ? max_size(one.of->row_names.width, 1)
                                     : max_size(one.of->labels.width, 1);
}

bool field_is_missing(field one, size_t row) {
    if (field_is_numeric(one))
        return isnan(field_number(one, row));
    const char *text = stored_text(one, row);
    token item = {.text = text, .length = strlen(text)};
    if (one.of->is_text)
        token_classify(&item);
    return !*text || item.kind == TOKEN_MISSING;
}

size_t field_find(const table *rows, const char *name) {
    for (size_t i = 0; i < field_count(rows); i++)
        if (i != rows->columns && strcmp(field_name((field){rows, i}), name) == 0)
            return i;
    return strcmp(field_name((field){rows, rows->columns}), name) == 0 ? rows->columns : NO_FIELD;
}

status field_check_unique(field one, failure *error) {
    size_t namesakes = 0;
    for (size_t i = 0; i < field_count(one.of); i++)
        namesakes +=
            i != one.of->columns && strcmp(field_name((field){one.of, i}), field_name(one)) == 0;
    if (namesakes > 1)
        return REFUSE(error, "%s has %zu columns named %s, so that name chooses none",
                      one.of->source, namesakes, quote_text(field_name(one)).text);
    return STATUS_OK;
}

field field_leading(const table *const *tables, size_t count, const char *text, const char *marks,
                    const char **rest) {
    field best = {0};
    size_t longest = 0;
    text += strspn(text, " ");
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < field_count(tables[t]); i++) {
            const char *name = field_name((field){tables[t], i});
            const size_t length = strlen(name);
            const bool wins_tie = best.of && field_is_row_names(best) && !best.of->row_heading;
            if (length == 0 || length + wins_tie <= longest || strncmp(text, name, length) != 0)
                continue;
            const char *after = text + length + strspn(text + length, " ");
            if (!strchr(marks, *after))
                continue;
            best = (field){tables[t], i};
            longest = length;
            *rest = after;
        }
    return best;
}

void name_list_add(name_list *list, const char *name) {
    const size_t used = strlen(list->text);
    if (list->count++ < NAMES_LISTED)
        snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "",
                 quote_text(name).text);
}

const char *name_list_close(name_list *list) {
    const size_t used = strlen(list->text);
    if (list->count > NAMES_LISTED)
        snprintf(list->text + used, sizeof list->text - used, " and %zu more",
                 list->count - NAMES_LISTED);
    return list->text;
}

static bool is_named_earlier(const table *const *tables, size_t place, const char *name) {
    for (size_t t = 0; t < place; t++)
        if (field_find(tables[t], name) != NO_FIELD)
            return true;
    return false;
}

static name_list nearest_names(const table *const *tables, size_t count, const char *typed) {
    nearest found = {.wanted = NAMES_SUGGESTED};
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < field_count(tables[t]); i++) {
            suggestion near = {.typed = typed};
            const char *name = field_name((field){tables[t], i});
            suggestion_offer(&near, name);
            if (*name && near.nearest && (double)near.distance < nearest_bar(&found) &&
                !is_named_earlier(tables, t, name))
                nearest_offer(&found, i * count + t, (double)near.distance);
        }
    name_list names = {0};
    for (size_t k = 0; k < found.count; k++)
        name_list_add(&names,
                      field_name((field){tables[found.index[k] % count], found.index[k] / count}));
    return names;
}

/* Labels first: they are few, and are most often what was meant. */
static name_list first_names(const table *const *tables, size_t count) {
    name_list names = {0};
    for (int numeric = 0; numeric < 2; numeric++)
        for (size_t t = 0; t < count; t++)
            for (field one = {tables[t], 0}; one.index < field_count(one.of); one.index++)
                if (field_is_numeric(one) == numeric && *field_name(one) &&
                    (!field_is_row_names(one) || one.of->row_heading) &&
                    (names.count >= NAMES_LISTED || !is_named_earlier(tables, t, field_name(one))))
                    name_list_add(&names, field_name(one));
    return names;
}

status field_refuse_unknown(const table *const *tables, size_t count, const char *option,
                            const char *text, const char *marks, failure *error) {
    char typed[MESSAGE_BYTES / 4];
    text += strspn(text, " ");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(text, marks), text);
    name_list names = nearest_names(tables, count, typed);
    const bool is_near = names.count > 0;
    if (!is_near)
        names = first_names(tables, count);
    return REFUSE(error, "--%s: %s has %s column %s; %s%s%s", option,
                  count == 1 ? tables[0]->source : "no source", count == 1 ? "no" : "a",
                  quote_text(typed).text,
                  is_near       ? "did you mean "
                  : names.count ? "the columns are "
                                : "the columns have no names",
                  name_list_close(&names), is_near ? "?" : "");
}
