#include "io/formats/raw_number.h"

#include <math.h>
#include <string.h>

static double from_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 0x1F), fraction = (int)(bits & 0x3FF);
    const double size = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                        : exponent == 0  ? ldexp(fraction, -24)
                                         : ldexp(fraction + 0x400, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

static double from_float(uint64_t bits, size_t bytes) {
    if (bytes == sizeof(double)) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (bytes == sizeof(float)) {
        const uint32_t narrow = (uint32_t)bits;
        float value;
        memcpy(&value, &narrow, sizeof value);
        return value;
    }
    return from_half(bits);
}

double raw_value(raw_type type, const void *array, size_t index) {
    const unsigned char *data = (const unsigned char *)array + index * type.bytes;
    const uint64_t bits = raw_bits(data, type.bytes, type.big_endian);
    if (type.kind == RAW_FLOAT)
        return from_float(bits, type.bytes);
    const uint64_t all_ones = type.bytes < 8 ? (UINT64_C(1) << 8 * type.bytes) - 1 : UINT64_MAX;
    const bool negative = type.kind == RAW_SIGNED && bits > all_ones / 2;
    return negative ? -(double)(all_ones - bits + 1) : (double)bits;
}
