/* Names, and figures in words. */
#pragma once

#include <stddef.h>

/* `count` strings in cells of `width` bytes, each ended by a NUL. Width 0: there are none. */
typedef struct {
    char *cells;
    size_t count, width;
} text_list;

static inline char *text_at(const text_list *list, size_t index) {
    return list->cells + index * list->width;
}

/* Returned by value, so that `text_bytes(n).text` can be an argument of printf. */
typedef struct {
    char text[96];
} phrase;

phrase text_bytes(double bytes);     /* "1.5 GiB" */
phrase text_seconds(double seconds); /* "3.2 s", "4 min 10 s" */

/* The name at `index` in quotes, shortened if long; without names, the index counted from 1. */
phrase text_name_or_number(const text_list *names, size_t index);

static inline const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Control characters become spaces: users' text cannot break a line or steer a terminal. */
void text_blank_controls(char *text);

/* Edits (insert, delete, replace) that turn one word into the other, in any case; for "did you
 * mean". */
size_t text_distance(const char *a, const char *b);
