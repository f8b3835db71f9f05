/* Text in UTF-8 passes through markup, and no other bytes do. */
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "support.h"

#define BAD "\ufffd"

static void assert_written_as(const char *text, const char *wanted) {
    char *written = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&written, &bytes);
    markup_text(out, text);
    fclose(out);
    assert_string_equal(written, wanted);
    free(written);
}

static void keeps_characters_of_every_length(void **state) {
    (void)state;
    static const char text[] = "a\u00a0\u07ff\u0800\ud7ff\ue000\ufeff\U00010000\U0010fffd";
    assert_written_as(text, text);
    assert_written_as("\u00e9<\u8aac&", "\u00e9&lt;\u8aac&amp;");
}

static void replaces_each_byte_that_starts_no_character(void **state) {
    (void)state;
    assert_written_as("\xe9<", BAD "&lt;");                           /* Latin-1 */
    assert_written_as("\xe8\xaa", BAD BAD);                           /* cut short */
    assert_written_as("\xc0\xbc", BAD BAD);                           /* "<", overlong */
    assert_written_as("\xed\xa0\x80", BAD BAD BAD);                   /* a surrogate */
    assert_written_as("\xef\xbf\xbf", BAD BAD BAD);                   /* not allowed in SVG */
    assert_written_as("\xf4\x90\x80\x80", BAD BAD BAD BAD);           /* past the last */
    assert_written_as("a\xe2\x80\xaez\xe2\x80\xac", "a" BAD "z" BAD); /* these reorder text */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_characters_of_every_length),
        cmocka_unit_test(replaces_each_byte_that_starts_no_character)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
