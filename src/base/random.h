/* Counter-based random numbers: a draw is a pure function of its key and position, so it does not
 * depend on the rank count or on the order of the calls. */
#pragma once

#include <stdint.h>

typedef enum {
    STREAM_DIRECTIONS, /* trial vectors of a subspace iteration */
    STREAM_START,
    STREAM_INDUCING,
    STREAM_FOLDS,
    STREAM_HIDDEN_ENTRIES,
    STREAM_TRUE_PARAMETERS,
    STREAM_TRUE_OFFSETS,
    STREAM_TRUE_INPUTS,
    STREAM_TRUE_NOISE,
    STREAM_FINGERPRINT,
    STREAM_THINNING,
    STREAM_NULL_CHAINS, /* the draws behind the linear model's verdict */
    STREAM_NULL_FACTORS,
    STREAM_PLANTED,
    STREAM_SCORED_ROWS,
    STREAM_QUADRATURE,
    STREAM_CUBATURE
} random_stream;

uint64_t random_bits(uint64_t seed, random_stream stream, uint64_t row, uint64_t column);
double random_uniform(uint64_t seed, random_stream stream, uint64_t row,
                      uint64_t column); /* (0,1) */
double random_normal(uint64_t seed, random_stream stream, uint64_t row, uint64_t column);
double random_chi_square(uint64_t seed, random_stream stream, uint64_t row, uint64_t column,
                         uint64_t freedom); /* at least 1 */
