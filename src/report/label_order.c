#include "report/label_order.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define DIGITS "0123456789"
#define JOINTS " _-."

static const char *const PREFIXES[] = {
    "",      "e",   "d",    "day",   "div",   "h",         "hr",      "hour",
    "w",     "wk",  "week", "month", "year",  "age",       "t",       "tp",
    "time",  "zt",  "ct",   "hh",    "cs",    "gw",        "pcw",     "st",
    "stage", "dpi", "dose", "step",  "grade", "timepoint", "passage", "visit"};

enum { NO_UNIT, TIME, MOLARITY, MASS, UNIT_KINDS };

static const struct {
    const char *name;
    int kind;
    double size;
} UNITS[] = {{"ms", TIME, 1e-3},
             {"s", TIME, 1},
             {"sec", TIME, 1},
             {"min", TIME, 60},
             {"h", TIME, 3600},
             {"hr", TIME, 3600},
             {"hour", TIME, 3600},
             {"hpf", TIME, 3600},
             {"hpi", TIME, 3600},
             {"d", TIME, 86400},
             {"day", TIME, 86400},
             {"dpf", TIME, 86400},
             {"dpi", TIME, 86400},
             {"w", TIME, 604800},
             {"wk", TIME, 604800},
             {"week", TIME, 604800},
             {"mo", TIME, 2629800},
             {"month", TIME, 2629800},
             {"y", TIME, 31557600},
             {"yr", TIME, 31557600},
             {"year", TIME, 31557600},
             {"pM", MOLARITY, 1},
             {"nM", MOLARITY, 1e3},
             {"uM", MOLARITY, 1e6},
             {"\u00b5M", MOLARITY, 1e6},
             {"\u03bcM", MOLARITY, 1e6},
             {"mM", MOLARITY, 1e9},
             {"ng", MASS, 1},
             {"ug", MASS, 1e3},
             {"\u00b5g", MASS, 1e3},
             {"\u03bcg", MASS, 1e3},
             {"mg", MASS, 1e6},
             {"g", MASS, 1e9}};

bool label_as_number(const char *label, double *value) {
    char *end;
    *value = strtod(label, &end);
    return end > label && !*end && !label[strspn(label, DIGITS "+-.eE")] && isfinite(*value);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* Digits with at most one point: in "2E3 cells" the E is no exponent. Gives the text after them. */
static const char *read_decimal(const char *text, double *value) {
    size_t length = strspn(text, DIGITS);
    if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, DIGITS);
    char digits[32] = "";
    memcpy(digits, text, min_size(length, sizeof digits - 1));
    *value = strtod(digits, NULL);
    return text + length;
}

static int apply_unit(const char *rest, double *value) {
    rest += strspn(rest, JOINTS);
    const size_t length = strcspn(rest, JOINTS DIGITS "/");
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (is_word(rest, length, UNITS[i].name) ||
            (length > 2 && rest[length - 1] == 's' && is_word(rest, length - 1, UNITS[i].name))) {
            *value *= UNITS[i].size;
            return UNITS[i].kind;
        }
    return NO_UNIT;
}

bool label_as_place(const char *label, label_place *place) {
    const size_t before = strcspn(label, DIGITS);
    size_t word = before;
    while (word > 0 && strchr(JOINTS, label[word - 1]))
        word--;
    *place = (label_place){.era = is_word(label, word, "p")};
    size_t prefix = 0;
    while (prefix < COUNT_OF(PREFIXES) && !(place->era ? is_word("e", 1, PREFIXES[prefix])
                                                       : is_word(label, word, PREFIXES[prefix])))
        prefix++;
    if (!label[before] || prefix == COUNT_OF(PREFIXES))
        return false;
    const char *rest = read_decimal(label + before, &place->value);
    if (before > 0 && label[before - 1] == '-' && (before == 1 || label[before - 2] == ' '))
        place->value = -place->value;
    place->series = (int)prefix * UNIT_KINDS + apply_unit(rest, &place->value);
    return true;
}
