/* Four lanes with FMA, in 16 registers. */
#include "kernels/sets.h"

#if defined(__x86_64__)
#include <immintrin.h>

enum { WIDTH = 4, DEPTH = 3, PAIRS_AT_ONCE = 4, DIMS_AT_ONCE = 4, LINES_AT_ONCE = 7 };

#include "kernels/loops/vector.h"

INLINE vector larger(vector a, vector b) {
    return _mm256_max_pd(a, b);
}

INLINE vector smaller(vector a, vector b) {
    return _mm256_min_pd(a, b);
}

#include "kernels/loops/all.h"

const kernel_set KERNELS_AVX2 = {.name = "avx2", .glm = &GLM_AVX2, ALL_LOOPS};
#endif
