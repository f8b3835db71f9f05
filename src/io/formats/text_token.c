#include "io/formats/text_token.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { LONGEST_NUMBER = 1100 /* any double, written out in full */, LONGEST_EXPONENT = 4 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

static size_t prefix_length(const char *text, const char *prefix) {
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Spreadsheets in some languages write U+2212 for a minus. */
static const char *skip_sign(const char *text) {
    return text + (*text == '-' || *text == '+' ? 1 : prefix_length(text, "\u2212"));
}

/* Past a thousands separator and its three digits, or null. Spreadsheets also group with no-break
 * spaces; a plain space may be a token separator. */
static const char *skip_group(const char *text, char grouping) {
    const size_t length =
        *text == grouping ? 1 : prefix_length(text, "\u00a0") + prefix_length(text, "\u202f");
    return length > 0 && count_digits(text + length) == 3 ? text + length + 3 : NULL;
}

static bool is_number(const char *text, char mark, char grouping) {
    const char *at = skip_sign(text);
    size_t digits = count_digits(at);
    const bool may_group = digits >= 1 && digits <= 3 && *at != '0';
    bool grouped = false;
    at += digits;
    for (const char *next; may_group && (next = skip_group(at, grouping)); at = next)
        grouped = true;
    if (*at == mark) {
        const size_t decimals = count_digits(++at);
        if (decimals == 0 && mark == ',') /* "1," is a token and its separator */
            return false;
        digits += decimals;
        at += decimals;
    }
    if (!grouped && (*at == 'e' || *at == 'E')) {
        at = skip_sign(at + 1);
        const size_t exponent = count_digits(at);
        if (exponent == 0 || exponent > LONGEST_EXPONENT)
            return false;
        at += exponent;
    }
    return digits > 0 && *at == '\0';
}

/* strcasecmp follows the locale, in which I need not be the capital of i. */
static bool spells(const char *text, const char *word) {
    for (; *word; text++, word++)
        if (*text != *word && !(*text >= 'A' && *text <= 'Z' && *text - 'A' + 'a' == *word))
            return false;
    return *text == '\0';
}

bool token_spells(const token *item, const char *word) {
    return spells(item->text, word);
}

bool token_is_plain_number(const token *item) {
    return item->digits_only || (item->marks & MARK_POINT && !strchr(item->text, ','));
}

bool token_is_count(const token *item, uint64_t most, uint64_t *count) {
    const double value = token_is_plain_number(item) ? token_value(item, MARK_POINT) : -1;
    const bool is_count = value >= 0 && value <= (double)most && value == floor(value);
    *count = is_count ? (uint64_t)value : 0;
    return is_count;
}

bool token_heads_names(const token *item) {
    static const char *const words[] = {"id",      "id_ref", "name",   "index",    "gene",
                                        "genes",   "geneid", "entrez", "entrezid", "probe",
                                        "feature", "cell",   "sample", "subject"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (spells(item->text, words[i]))
            return true;
    if (item->length < 3)
        return false;
    const char *ending = item->text + item->length - 2;
    const bool follows_small_letter = ending[-1] >= 'a' && ending[-1] <= 'z';
    return strchr("_ .", ending[-1])
               ? spells(ending, "id")
               : follows_small_letter && *ending == 'I' && spells(ending, "id");
}

bool token_names_a_total(const token *item) {
    static const char *const totals[] = {"total", "totals", "grand total",
                                         "sum",   "mean",   "average"};
    for (size_t i = 0; item->kind == TOKEN_WORD && i < COUNT_OF(totals); i++)
        if (spells(item->text, totals[i]))
            return true;
    return false;
}

static token_kind kind_of_word(const char *text) {
    static const char *const missing[] = {"na", "n/a", "#n/a", "<na>", "?"};
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (spells(text, missing[i]))
            return TOKEN_MISSING;
    text = skip_sign(text);
    if (spells(text, "nan"))
        return TOKEN_MISSING;
    return spells(text, "inf") || spells(text, "infinity") ? TOKEN_INFINITE : TOKEN_WORD;
}

void token_classify(token *item) {
    const char *text = item->text, *unsigned_text = skip_sign(text);
    const size_t whole = count_digits(unsigned_text);
    const bool short_enough = item->length <= LONGEST_NUMBER;
    item->digits_only = short_enough && whole > 0 && unsigned_text[whole] == '\0';
    item->marks = item->digits_only ? MARK_EITHER : 0;
    if (short_enough && !item->digits_only)
        item->marks = (is_number(text, '.', ',') ? MARK_POINT : 0) |
                      (is_number(text, ',', '.') ? MARK_COMMA : 0);
    item->kind = item->marks ? TOKEN_NUMBER : item->length == 0 ? TOKEN_EMPTY : kind_of_word(text);
}

bool token_resembles_number(const token *item) {
    const char *at = skip_sign(item->text);
    at += strspn(at, "$(") + prefix_length(at, "\u20ac") + prefix_length(at, "\u00a3");
    if (!is_digit(*at))
        return false;
    at += strspn(at, "0123456789.,' ");
    const size_t unit = strspn(at, "%)-$") + prefix_length(at, "\u20ac");
    const bool dotted_date = strchr(item->text, '.') != strrchr(item->text, '.');
    return at[unit] == '\0' && !dotted_date;
}

/* The text is copied without its grouping, and with the point and the minus that strtod knows. */
double token_value(const token *item, decimal_marks mark) {
    static _Thread_local locale_t c_locale; /* a host program may have set another */
    if (!c_locale)
        c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    char plain[LONGEST_NUMBER + 1];
    size_t length = 0;
    for (const char *at = item->text; *at; at++) {
        if (is_digit(*at) || *at == '-' || *at == 'e' || *at == 'E')
            plain[length++] = *at;
        else if (*at == (mark == MARK_COMMA ? ',' : '.'))
            plain[length++] = '.';
        else if (prefix_length(at, "\u2212"))
            plain[length++] = '-';
    }
    plain[length] = '\0';
    return strtod_l(plain, NULL, c_locale);
}
