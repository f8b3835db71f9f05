/* Whatever a user may call a column of a table: its columns of numbers, then its row names, then
 * its labels, under one index. Everything here is local. */
#pragma once

#include "io/table.h"

#define NO_FIELD SIZE_MAX

typedef struct {
    const table *of;
    size_t index;
} field;

static inline size_t field_count(const table *rows) {
    return rows->columns + 1 + rows->label_names.count;
}

static inline bool field_is_numeric(field one) {
    return one.index < one.of->columns;
}

static inline bool field_is_row_names(field one) {
    return one.index == one.of->columns;
}

/* Empty where there is none. Row names with no heading of their own are called "row". */
const char *field_name(field one);

/* Of a local row. A number is spelt in `room` so that it reads back the same; NaN is "". A label's
 * number is that of label_number. */
double field_number(field one, size_t row);
const char *field_text(field one, size_t row, phrase *room);

/* Room for any of its texts, the same on all ranks. */
size_t field_width(field one);

/* Whether it is NaN or empty there, or in delimited text a word such as NA. */
bool field_is_missing(field one, size_t row);

/* The first field of that name, or NO_FIELD. Row names come last. */
size_t field_find(const table *rows, const char *name);

/* Refuses a name that several columns of numbers, or several labels, have. */
status field_check_unique(field one, failure *error);

/* Names may hold the very marks that end them. So this gives the field with the longest name that
 * `text` starts with and that, past any spaces, one of `marks` or the text's end follows. `of` is
 * null if there is none; else `*rest` points at that mark or end. */
field field_leading(const table *const *tables, size_t count, const char *text, const char *marks,
                    const char **rest);

/* For a text that starts with no field's name: names the nearest real ones. */
status field_refuse_unknown(const table *const *tables, size_t count, const char *option,
                            const char *text, const char *marks, failure *error);

/* "'a', 'b' and 3 more", one name at a time. */
typedef struct {
    size_t count;
    char text[1024];
} name_list; /* starts as {0} */

void name_list_add(name_list *list, const char *name);
const char *name_list_close(name_list *list);
