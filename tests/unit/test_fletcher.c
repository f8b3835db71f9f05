#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/random.h"
#include "io/fletcher.h"

enum { MOST_BYTES = 20000 };

static uint32_t add_with_carry(uint32_t a, uint32_t b) {
    return a + b > 0xFFFF ? a + b - 0xFFFF : a + b;
}

/* Fletcher's recurrence, one big-endian word at a time. */
static uint32_t by_definition(const unsigned char *data, size_t bytes) {
    uint32_t first = 0, second = 0;
    for (size_t at = 0; at < bytes; at += 2) {
        first = add_with_carry(first, 256U * data[at] + (at + 1 < bytes ? data[at + 1] : 0U));
        second = add_with_carry(second, first);
    }
    return second << 16 | first;
}

static void agrees_for_zeros_ones_and_noise(void **unused) {
    (void)unused;
    static unsigned char data[MOST_BYTES + FLETCHER_BYTES];
    for (size_t bytes = 0; bytes <= MOST_BYTES; bytes += bytes < 40 ? 1 : 1013)
        for (int kind = 0; kind < 3; kind++) {
            for (size_t i = 0; i < bytes; i++)
                data[i] = kind == 0   ? 0
                          : kind == 1 ? 0xFF
                                      : (unsigned char)random_bits(1, STREAM_START, bytes, i);
            fletcher_append(data, bytes);
            for (size_t i = 0; i < FLETCHER_BYTES; i++)
                assert_int_equal(data[bytes + i], by_definition(data, bytes) >> 8 * i & 0xFF);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_for_zeros_ones_and_noise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
