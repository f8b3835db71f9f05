#include "base/random.h"

#include <math.h>

#include <Random123/philox.h>

static philox4x64_ctr_t draw(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    const philox4x64_ctr_t position = {{row, column, 0, 0}};
    const philox4x64_key_t key = {{seed, (uint64_t)stream}};
    return philox4x64(position, key);
}

static double open_unit_interval(uint64_t bits) {
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

uint64_t random_bits(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    return draw(seed, stream, row, column).v[0];
}

double random_uniform(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    return open_unit_interval(random_bits(seed, stream, row, column));
}

/* Box and Muller's transform. */
double random_normal(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    const philox4x64_ctr_t bits = draw(seed, stream, row, column);
    return sqrt(-2 * log(open_unit_interval(bits.v[0]))) *
           cos(2 * M_PI * open_unit_interval(bits.v[1]));
}
