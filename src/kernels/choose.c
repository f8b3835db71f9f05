#include "kernels/sets.h"

#include <string.h>

size_t psi_scratch_length(size_t dims, size_t points) {
    const size_t tiles =
        (DIM_TERMS + PANEL) * dims + PANEL * ((size_t)GRAD_DELTA_STRIDE + 1) + points * (dims + 4);
    return WIDEST_TILE * tiles + points * (dims + 3);
}

const kernel_set *kernels_available(size_t index) {
    if (index == 0)
        return &KERNELS_PORTABLE;
#if defined(__x86_64__)
    if (index == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &KERNELS_AVX2;
    if (index == 2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return &KERNELS_AVX512;
#endif
    return NULL;
}

const kernel_set *kernels_best(void) {
    size_t index = 0;
    while (kernels_available(index + 1))
        index++;
    return kernels_available(index);
}

status kernels_choose(const char *name, const kernel_set **chosen, failure *error) {
    *chosen = kernels_best();
    if (strcmp(name, "auto") == 0)
        return STATUS_OK;
    for (size_t index = 0; kernels_available(index); index++)
        if (strcmp(kernels_available(index)->name, name) == 0) {
            *chosen = kernels_available(index);
            return STATUS_OK;
        }
    return REFUSE(error, "--simd %s cannot run on this CPU, whose best is %s", name,
                  (*chosen)->name);
}
