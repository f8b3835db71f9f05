/* The kernel sets, and the shape of their scratch. Private to kernels/. */
#pragma once

#include "kernels/kernels.h"

extern const kernel_set KERNELS_PORTABLE, KERNELS_AVX2, KERNELS_AVX512;
extern const struct glm_kernels GLM_PORTABLE, GLM_AVX2, GLM_AVX512;

/* Going back, pairs are taken in blocks of PANEL x CHUNK, whose gradient stays in cache. */
enum { PANEL = 16, CHUNK = 32 };

/* The stride is odd, so that a column of a block does not fall in one cache set. */
enum { WIDEST_TILE = 32, DIM_TERMS = 6, GRAD_DELTA_STRIDE = CHUNK + 1 };
