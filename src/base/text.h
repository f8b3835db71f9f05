/* Names, and figures in words. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/pool.h"

/* `count` strings in slots of `width` bytes, each ended by a NUL. Width 0: there are none. */
typedef struct {
    char *entries;
    size_t count, width;
} text_list;

static inline char *text_at(const text_list *list, size_t index) {
    return list->entries + index * list->width;
}

/* The index of one of the list's own entries. */
static inline size_t text_place(const text_list *list, const char *text) {
    return (size_t)(text - list->entries) / list->width;
}

/* The list's entries by their text, and equal ones in their own order. Check the pool. */
const char **text_sorted(const text_list *list, pool *memory);

/* The first place of `name`, or the count if it is not there. */
size_t text_find(const text_list *list, const char *name);

static inline bool names_include(const text_list *names, const char *name) {
    return text_find(names, name) < names->count;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returned by value, so that `text_bytes(n).text` can be an argument of printf. */
typedef struct {
    char text[96];
} phrase;

phrase text_bytes(double bytes);     /* "1.5 GiB" */
phrase text_seconds(double seconds); /* "3.2 s", "4 min 10 s" */
phrase text_exactly(double value);   /* in as few digits as read back the same */

/* The name at `index` in quotes, shortened if long; without names, the index counted from 1. */
phrase text_name_or_number(const text_list *names, size_t index);

static inline const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

static inline const char *text_entries(size_t count) {
    return count == 1 ? "entry" : "entries";
}

/* Of FNV-1a, folded so that sums of them tell lists of names apart, in any order. */
uint64_t text_hash(const char *text);

/* A path as one word of a shell command. */
typedef struct {
    char text[4 * PATH_MAX + 8];
} shell_word;

shell_word text_quote(const char *path);

/* For "did you mean": offer each known word, and `nearest` is the closest, or null if none is close
 * enough to be a slip of the hand or an abbreviation. */
typedef struct {
    const char *typed, *nearest;
    size_t distance;
} suggestion; /* starts as {.typed = word} */

void suggestion_offer(suggestion *best, const char *known);
