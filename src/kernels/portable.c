/* Two lanes, which the compiler maps to SSE2, NEON or whatever else the architecture always has. */
#include "kernels/sets.h"

#if defined(__aarch64__) /* 32 registers */
enum { WIDTH = 2, DEPTH = 4, PAIRS_AT_ONCE = 4, DIMS_AT_ONCE = 6, LINES_AT_ONCE = 4 };
#else
enum { WIDTH = 2, DEPTH = 4, PAIRS_AT_ONCE = 2, DIMS_AT_ONCE = 2, LINES_AT_ONCE = 3 };
#endif

#include "kernels/loops/vector.h"

INLINE vector larger(vector a, vector b) {
    return choose(a > b, a, b);
}

INLINE vector smaller(vector a, vector b) {
    return choose(a < b, a, b);
}

#include "kernels/loops/all.h"

const kernel_set KERNELS_PORTABLE = {.name = "portable", .glm = &GLM_PORTABLE, ALL_LOOPS};
