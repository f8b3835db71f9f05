#include "base/label.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define PADDING " \t"

typedef struct {
    char text[LIMIT_NAME_BYTES + 1];
} spelling;

bool label_is_boolean(const char *label) {
    static const char *const words[] = {"True", "TRUE", "true", "False", "FALSE", "false"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (*label == *words[i] && strcmp(label, words[i]) == 0)
            return true;
    return false;
}

bool label_is_whole(const char *label) {
    label += *label == '-';
    return *label && !label[strspn(label, DIGITS)];
}

static void standardize_whole(char *label) {
    char *digits = label + (*label == '-'), *end = digits + strspn(digits, DIGITS);
    if (end == digits || (*end && (*end != '.' || end[1 + strspn(end + 1, "0")])))
        return;
    *end = '\0';
    const char *first = digits + min_size(strspn(digits, "0"), (size_t)(end - digits) - 1);
    memmove(*first == '0' ? label : digits, first, strlen(first) + 1);
}

void label_standardize(char *label) {
    const char *start = label + strspn(label, PADDING);
    size_t length = strlen(start);
    while (length > 0 && strchr(PADDING, start[length - 1]))
        length--;
    memmove(label, start, length);
    label[length] = '\0';
    if (label_is_boolean(label))
        memcpy(label, strchr("Tt", *label) ? "1" : "0", 2);
    standardize_whole(label);
}

static const char *standardized(const char *label, spelling *room) {
    *stpncpy(room->text, label, strnlen(label, LIMIT_NAME_BYTES)) = '\0';
    label_standardize(room->text);
    return room->text;
}

static double standard_number(const char *standard) {
    if (!*standard || standard[strspn(standard, DIGITS "+-.eE")])
        return NAN;
    char *end;
    const double number = strtod(standard, &end);
    return *end ? NAN : number;
}

double label_number(const char *label) {
    spelling room;
    return standard_number(standardized(label, &room));
}

bool numbers_mean_same(double a, double b) {
    return a == b ||
           (a != floor(a) && b != floor(b) && (a == (double)(float)b || b == (double)(float)a));
}

static bool adds_zeros(const char *longer, const char *shorter) {
    return starts_with(longer, shorter) &&
           !longer[strlen(shorter) + strspn(longer + strlen(shorter), "0")];
}

bool labels_mean_same(const char *a, const char *b) {
    spelling rooms[2];
    a = standardized(a, &rooms[0]);
    b = standardized(b, &rooms[1]);
    return strcmp(a, b) == 0 ||
           (!(label_is_whole(a) && label_is_whole(b)) && !adds_zeros(a, b) && !adds_zeros(b, a) &&
            numbers_mean_same(standard_number(a), standard_number(b)));
}

/* The bytes of the space that the text starts with, or 0. Pasted text brings the others. */
static size_t space_length(const char *text) {
    static const char *const spaces[] = {" ",      "\t",     "\u00a0", "\u2007", "\u2009",
                                         "\u200b", "\u202f", "\u3000", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (*text == *spaces[i] && starts_with(text, spaces[i]))
            return strlen(spaces[i]);
    return 0;
}

static const char *past_spaces(const char *text) {
    while (space_length(text))
        text += space_length(text);
    return text;
}

static bool is_ending(const char *text) {
    for (text = past_spaces(text); *text == '.';)
        text = past_spaces(text + 1);
    return !*text;
}

bool labels_look_alike(const char *a, const char *b) {
    for (a = past_spaces(a), b = past_spaces(b);;) {
        if (space_length(a) && space_length(b)) {
            a = past_spaces(a);
            b = past_spaces(b);
        }
        if (!*a || space_length(a) || space_length(b) ||
            tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return is_ending(a) && is_ending(b);
        a++;
        b++;
    }
}

bool labels_are_names(const uint64_t *hashes, size_t count) {
    enum { ROWS_A_REPEAT = 10 };
    size_t repeats = 0;
    for (size_t n = 0; n < count && ROWS_A_REPEAT * repeats < count; n++) {
        size_t earlier = 0;
        while (hashes[earlier] != hashes[n])
            earlier++;
        repeats += earlier < n;
    }
    return ROWS_A_REPEAT * repeats < count;
}
