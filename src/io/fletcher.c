/* Over n big-endian 16-bit words, modulo 65535: first = sum w_i, and second = sum (n - i) w_i.
 * Swapping a word's bytes multiplies it by 256, so we add native words and swap the sums. */
#include "io/fletcher.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>

#include "base/numbers.h"

enum { LANES = 8, MOST_ROUNDS = 256 }; /* 65535 * 256 * 257 / 2 fits in 32 bits */

typedef struct {
    uint64_t first, second;
} sums;

/* As with an end-around carry, only 0 gives 0. */
static uint16_t fold(uint64_t sum) {
    return (uint16_t)(sum ? (sum - 1) % 65535 + 1 : 0);
}

/* Each lane keeps both sums of every LANES-th word, so that the compiler can use vectors. */
static void add_rounds(sums *total, const unsigned char *data, size_t rounds) {
    uint32_t first[LANES] = {0}, second[LANES] = {0};
    for (size_t round = 0; round < rounds; round++) {
        uint16_t words[LANES];
        memcpy(words, data + round * sizeof words, sizeof words);
        for (size_t lane = 0; lane < LANES; lane++) {
            first[lane] += words[lane];
            second[lane] += first[lane];
        }
    }
    total->second += rounds * LANES * total->first;
    for (size_t lane = 0; lane < LANES; lane++) {
        total->first += first[lane];
        total->second += (uint64_t)LANES * second[lane] - lane * first[lane];
    }
    *total = (sums){fold(total->first), fold(total->second)};
}

void fletcher_append(unsigned char *data, size_t bytes) {
    const size_t round_bytes = LANES * sizeof(uint16_t);
    sums total = {0};
    size_t at = 0;
    while (bytes - at >= round_bytes) {
        const size_t rounds = min_size(MOST_ROUNDS, (bytes - at) / round_bytes);
        add_rounds(&total, data + at, rounds);
        at += rounds * round_bytes;
    }
    for (; at < bytes; at += sizeof(uint16_t)) {
        uint16_t word = 0;
        memcpy(&word, data + at, min_size(sizeof word, bytes - at));
        total.first += word;
        total.second += total.first;
    }
    const uint32_t checksum = (uint32_t)ntohs(fold(total.second)) << 16 | ntohs(fold(total.first));
    for (size_t i = 0; i < FLETCHER_BYTES; i++)
        data[bytes + i] = (unsigned char)(checksum >> 8 * i);
}
