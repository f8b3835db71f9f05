#include "models/leading.h"

/* A column that rises in a tenth of the rows, and is flat in the rest, has a mean slope of 0.32 of
 * its root mean square. */
#define LEAST_STEADY_SHARE 0.3

nearest leading_columns(const bundle *arrays, size_t dim, size_t wanted) {
    const double *rms = bundle_doubles(arrays, "slopes/rms"),
                 *noise_sd = bundle_doubles(arrays, "slopes/noise_sd");
    const size_t D = bundle_extent(arrays, "slopes/rms", 0),
                 Q = bundle_extent(arrays, "slopes/rms", 1);
    nearest found = {.wanted = wanted};
    for (size_t d = 0; noise_sd && bundle_find(arrays, "slopes/mean") && d < D; d++) {
        const double ratio = rms[d * Q + dim] / noise_sd[d];
        if (ratio > 0 && isfinite(ratio))
            nearest_offer(&found, d, -ratio);
    }
    return found;
}

int leading_direction(const bundle *arrays, size_t column, size_t dim) {
    const size_t i = column * bundle_extent(arrays, "slopes/rms", 1) + dim;
    const double mean = bundle_doubles(arrays, "slopes/mean")[i],
                 least = LEAST_STEADY_SHARE * bundle_doubles(arrays, "slopes/rms")[i];
    return (mean > least) - (mean < -least);
}
