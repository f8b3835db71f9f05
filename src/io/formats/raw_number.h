/* Numbers as binary files lay them out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    enum { RAW_FLOAT, RAW_SIGNED, RAW_UNSIGNED } kind;
    size_t bytes; /* 1, 2, 4 or 8; a float has at least 2 */
    bool big_endian;
    bool wants_low_bits; /* of a 64-bit integer, in its place */
} raw_type;

/* An unsigned field of a header. */
static inline uint64_t raw_bits(const unsigned char *data, size_t bytes, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits = bits << 8 | data[big_endian ? i : bytes - 1 - i];
    return bits;
}

/* The entries hold native 64-bit integers, and become their lower 32 bits as doubles. */
void raw_keep_low_bits(double *values, size_t count);

/* `entries` has room for `count` doubles, and starts with that many numbers of `type`, which become
 * them. False only if memory runs out. */
bool raw_to_doubles(raw_type type, double *values, size_t count);
