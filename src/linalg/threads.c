#include "linalg/threads.h"

#include <stdbool.h>
#include <stdlib.h>

/* Weak, since OpenBLAS may stand behind another library's cblas.h, or be absent. */
void openblas_set_num_threads(int count) __attribute__((weak));

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

void linalg_limit_threads(void) {
    if (openblas_set_num_threads && !is_set("OPENBLAS_NUM_THREADS") && !is_set("OMP_NUM_THREADS"))
        openblas_set_num_threads(1);
}
