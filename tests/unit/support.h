/* What the C tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/numbers.h"
#include "base/pool.h"
#include "base/random.h"

#define assert_near(got, wanted, tolerance)                                               \
    do {                                                                                  \
        const double seen = (double)(got), expected = (double)(wanted);                   \
        if (!(fabs(seen - expected) <= (tolerance)))                                      \
            fail_msg("%s is %.17g, not %.17g (line %d)", #got, seen, expected, __LINE__); \
    } while (0)

/* The same numbers on every rank. */
static inline double *draw(pool *memory, uint64_t seed, size_t count, double low, double high) {
    double *values = pool_doubles(memory, count, 1);
    for (size_t i = 0; values && i < count; i++)
        values[i] = low + (high - low) * random_uniform(seed, STREAM_START, i, count);
    return values;
}

/* Scratch that nothing may read before writing it. */
static inline double *poison(pool *memory, size_t count) {
    return draw(memory, 0, count, NAN, NAN);
}
