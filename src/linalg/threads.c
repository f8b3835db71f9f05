#include "linalg/threads.h"

#include <stdlib.h>

#include <cblas.h>

void linalg_limit_threads(void) {
#ifdef OPENBLAS_VERSION
    if (!getenv("OPENBLAS_NUM_THREADS") && !getenv("OMP_NUM_THREADS"))
        openblas_set_num_threads(1);
#endif
}
