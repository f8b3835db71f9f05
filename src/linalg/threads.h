/* The threads of the BLAS library. */
#pragma once

/* One BLAS thread a rank, unless the user's environment says otherwise. */
void linalg_limit_threads(void);
