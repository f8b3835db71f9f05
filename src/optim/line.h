/* The backtracking line search of both optimisers. `promised` is a step's gain to first order. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* No coordinate moves further in one step. */
#define LONGEST_MOVE 1.0

static inline bool line_accepts(double gain, double promised) {
    return isfinite(gain) && gain > 1e-4 * promised;
}

/* The factor that takes a refused step to the top of the parabola through what is known. */
static inline double line_shortening(double gain, double promised) {
    return isfinite(gain) ? fmin(fmax(promised / (2 * (promised - gain)), 0.1), 0.5) : 0.2;
}
