#include "report/markup.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/utf8.h"

enum { REPLACEMENT = 0xFFFD, LONGEST_CHARACTER = 4, FONT_PIXELS = 12 };

typedef struct {
    uint32_t code;
    size_t bytes;
} character;

/* A byte that starts no valid sequence is a REPLACEMENT of its own. */
static character decode(const char *text) {
    if ((unsigned char)*text < 0x80)
        return (character){(unsigned char)*text, 1};
    wchar_t wide = 0;
    locale_t kept = utf8_enter();
    const size_t bytes = mbrtowc(&wide, text, strnlen(text, LONGEST_CHARACTER), &(mbstate_t){0});
    uselocale(kept);
    const uint32_t code = (uint32_t)wide;
    if (bytes > LONGEST_CHARACTER || code > 0x10FFFF || (code & 0xFFFE) == 0xFFFE)
        return (character){REPLACEMENT, 1};
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return (character){reorders ? REPLACEMENT : code, bytes};
}

static void write_escaped(FILE *out, const char *text, const char *end) {
    static const char special[] = "<>&\"'";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    while (text < end) {
        const character next = decode(text);
        if (next.code < ' ' || (next.code >= 0x7F && next.code < 0xA0))
            fputc(' ', out);
        else if (next.code == REPLACEMENT)
            fputs("\ufffd", out);
        else if (strchr(special, *text))
            fputs(entities[strchr(special, *text) - special], out);
        else
            fwrite(text, 1, next.bytes, out);
        text += next.bytes;
    }
}

void markup_text(FILE *out, const char *text) {
    write_escaped(out, text, text + strlen(text));
}

const char *markup_line(FILE *out, const char *text) {
    const char *end = strchrnul(text, '\n');
    write_escaped(out, text, end);
    return end + (*end == '\n');
}

/* After DejaVu Sans, the widest of the usual fonts. */
static double character_width(uint32_t code) {
    double ems = code < 0x1100 || code == 0x2212 ? 0.85 : code < 0x1F000 ? 1.05 : 1.3;
    if (code < 0x80)
        ems = strchr(" !'(),-./:;I[]fijlrt|", (int)code) ? 0.4
              : strchr("%@MWmw", (int)code)              ? 1
              : strchr("#&+<=>^~", (int)code)            ? 0.85
              : code >= 'A' && code <= 'Z'               ? 0.78
                                                         : 0.64;
    return FONT_PIXELS * ems;
}

/* Moves past as many characters as fit in `*room`, and takes their width from it. */
static const char *advance(const char *text, double *room) {
    while (*text && character_width(decode(text).code) <= *room) {
        *room -= character_width(decode(text).code);
        text += decode(text).bytes;
    }
    return text;
}

double markup_width(const char *text) {
    double width = 0;
    for (; *text; text += decode(text).bytes)
        width += character_width(decode(text).code);
    return width;
}

/* Long names tend to differ at their ends, so both ends stay. */
void markup_fitted(FILE *out, const char *text, double room) {
    const double width = markup_width(text), kept = room - FONT_PIXELS;
    if (width <= room + 0.01) {
        markup_text(out, text);
        return;
    }
    double head = 0.6 * kept, before_tail = width - 0.4 * kept;
    write_escaped(out, text, advance(text, &head));
    fputs("\u2026", out);
    const char *tail = advance(text, &before_tail);
    markup_text(out, *tail ? tail + decode(tail).bytes : tail);
}

phrase markup_number(double value, int digits) {
    char plain[40];
    const double size = fabs(value);
    snprintf(plain, sizeof plain, "%.*g", digits, size);
    if (strchr(plain, 'e') && size >= 1 && size < 1e9)
        snprintf(plain, sizeof plain, "%.0f", strtod(plain, NULL));
    const size_t whole = strspn(plain, "0123456789");
    phrase out;
    char *end = stpcpy(out.text, value < 0 ? "\u2212" : "");
    for (size_t i = 0; plain[i]; i++) {
        const bool in_exponent = i > 0 && (plain[i - 1] == '-' || plain[i - 1] == '+');
        if (whole > 3 && i > 0 && i < whole && (whole - i) % 3 == 0)
            *end++ = ',';
        if (plain[i] != '+' && !(in_exponent && plain[i] == '0'))
            *end++ = plain[i];
    }
    *end = '\0';
    return out;
}

phrase markup_count(size_t count) {
    return markup_number((double)count, 15);
}

phrase markup_power_of_ten(int exponent) {
    static const char *const raised[] = {"\u2070", "\u00b9", "\u00b2", "\u00b3", "\u2074",
                                         "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};
    char digits[16];
    snprintf(digits, sizeof digits, "%d", exponent);
    phrase out;
    char *end = stpcpy(out.text, "10");
    for (const char *digit = digits; *digit; digit++)
        end = stpcpy(end, *digit == '-' ? "\u207b" : raised[*digit - '0']);
    return out;
}
