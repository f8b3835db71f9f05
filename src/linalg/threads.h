/* The threads of the BLAS library. */
#pragma once

/* One OpenBLAS thread a rank, unless the user's environment says otherwise. */
void linalg_limit_threads(void);
