#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

phrase text_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    phrase out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 && bytes < 100, bytes, units[unit]);
    return out;
}

phrase text_seconds(double seconds) {
    phrase out;
    const long whole = (long)seconds;
    if (seconds < 120)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    else if (seconds < 7200)
        snprintf(out.text, sizeof out.text, "%ld min %ld s", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%ld h %ld min", whole / 3600, whole / 60 % 60);
    return out;
}

phrase text_name_or_number(const text_list *names, size_t index) {
    phrase out;
    if (names->width == 0 || index >= names->count) {
        snprintf(out.text, sizeof out.text, "%zu", index + 1);
        return out;
    }
    const char *name = text_at(names, index);
    size_t shown = strnlen(name, 80);
    while (shown > 0 && ((unsigned char)name[shown] & 0xC0) == 0x80) /* inside a UTF-8 character */
        shown--;
    snprintf(out.text, sizeof out.text, "'%.*s%s'", (int)shown, name, name[shown] ? "..." : "");
    return out;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits (insert, delete, replace, swap two neighbours) that turn one word into the other, in any
 * case. */
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    const size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    size_t edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0)
                least = min_size(edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]),
                                 min_size(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                least = min_size(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    return edits[a_length][b_length];
}

void suggestion_offer(suggestion *best, const char *known) {
    enum { SHORTEST_ABBREVIATION = 3, LETTERS_AN_EDIT = 3 };
    const size_t length = strlen(best->typed);
    const bool abbreviates =
        length >= SHORTEST_ABBREVIATION && strncmp(known, best->typed, length) == 0;
    const size_t distance = abbreviates ? 1 : edit_distance(best->typed, known);
    if (distance <= length / LETTERS_AN_EDIT && (!best->nearest || distance < best->distance)) {
        best->nearest = known;
        best->distance = distance;
    }
}

shell_word text_quote(const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:=+,-";
    const bool quoted = path[strspn(path, plain)] != '\0';
    shell_word word;
    char *end = stpcpy(stpcpy(word.text, quoted ? "'" : ""), *path == '-' ? "./" : "");
    for (size_t i = 0; path[i] && i < PATH_MAX; i++)
        end = stpcpy(end, path[i] == '\'' ? "'\\''" : (char[]){path[i], '\0'});
    stpcpy(end, quoted ? "'" : "");
    return word;
}

phrase text_exactly(double value) {
    phrase spelt;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(spelt.text, sizeof spelt.text, "%.*g", digits, value);
        if (strtod(spelt.text, NULL) == value)
            break;
    }
    return spelt;
}

static int by_text_then_place(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    const int order = strcmp(left, right);
    return order != 0 ? order : (left > right) - (left < right);
}

const char **text_sorted(const text_list *list, pool *memory) {
    const char **order = (const char **)pool_take(memory, list->count, sizeof *order);
    for (size_t i = 0; order && i < list->count; i++)
        order[i] = text_at(list, i);
    if (order)
        qsort((void *)order, list->count, sizeof *order, by_text_then_place);
    return order;
}

size_t text_find(const text_list *list, const char *name) {
    size_t place = list->width ? 0 : list->count;
    while (place < list->count && strcmp(text_at(list, place), name) != 0)
        place++;
    return place;
}

uint64_t text_hash(const char *text) {
    uint64_t hash = 0xCBF29CE484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3;
    return hash * (hash ^ hash >> 32);
}
