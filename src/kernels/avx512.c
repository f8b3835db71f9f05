/* Eight lanes, in 32 registers. */
#include "kernels/sets.h"

#if defined(__x86_64__)
#include <immintrin.h>

enum { WIDTH = 8, DEPTH = 4, PAIRS_AT_ONCE = 4, DIMS_AT_ONCE = 6, LINES_AT_ONCE = 8 };

#include "kernels/loops/vector.h"

INLINE vector larger(vector a, vector b) {
    return _mm512_max_pd(a, b);
}

INLINE vector smaller(vector a, vector b) {
    return _mm512_min_pd(a, b);
}

#include "kernels/loops/all.h"

const kernel_set KERNELS_AVX512 = {.name = "avx512", .glm = &GLM_AVX512, ALL_LOOPS};
#endif
