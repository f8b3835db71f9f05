#include "base/random.h"

#include <math.h>

#include <Random123/philox.h>

static philox4x64_ctr_t draw(uint64_t seed, random_stream stream, uint64_t row, uint64_t column,
                             uint64_t attempt) {
    const philox4x64_ctr_t position = {{row, column, attempt, 0}};
    const philox4x64_key_t key = {{seed, (uint64_t)stream}};
    return philox4x64(position, key);
}

static double open_unit_interval(uint64_t bits) {
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

uint64_t random_bits(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    return draw(seed, stream, row, column, 0).v[0];
}

double random_uniform(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    return open_unit_interval(random_bits(seed, stream, row, column));
}

/* Box and Muller's transform. */
static double normal_from(philox4x64_ctr_t bits) {
    return sqrt(-2 * log(open_unit_interval(bits.v[0]))) *
           cos(2 * M_PI * open_unit_interval(bits.v[1]));
}

double random_normal(uint64_t seed, random_stream stream, uint64_t row, uint64_t column) {
    return normal_from(draw(seed, stream, row, column, 0));
}

/* Twice a gamma variable, by Marsaglia and Tsang's rejection method, which needs a shape of 1 or
 * more. */
double random_chi_square(uint64_t seed, random_stream stream, uint64_t row, uint64_t column,
                         uint64_t freedom) {
    const double d = (double)freedom / 2 - 1.0 / 3;
    for (uint64_t attempt = 1;; attempt++) {
        const philox4x64_ctr_t bits = draw(seed, stream, row, column, attempt);
        const double x = normal_from(bits), root = 1 + x / sqrt(9 * d), v = root * root * root;
        if (freedom == 1)
            return x * x;
        if (v > 0 && log(open_unit_interval(bits.v[2])) < x * x / 2 + d * (1 - v + log(v)))
            return 2 * d * v;
    }
}
