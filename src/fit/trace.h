/* The objective after each step, and the evaluations that it took to get there. Local. */
#pragma once

#include "base/pool.h"

typedef struct {
    double *evaluations, *objective;
    size_t count, capacity;
    pool memory;
} trace; /* starts as {0} */

/* Room for `count` entries. */
status trace_reserve(trace *steps, size_t count, failure *error);
