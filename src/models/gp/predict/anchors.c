#include "models/gp/predict/anchors.h"

/* A missing cell's square is NaN, so it takes the cap, and its precision makes that 0. */
nearest anchors_nearest(const anchor_set *anchors, size_t wanted, const double *y,
                        const double *precision, const double *cap, const guide *law,
                        const double *given) {
    enum { RUN = 8 }; /* cells between two looks at the bar */
    const size_t D = anchors->decoded.columns;
    nearest found = {.wanted = wanted};
    for (size_t anchor = 0; anchor < anchors->decoded.rows; anchor++) {
        const double *mean = anchors->decoded.at + anchor * anchors->decoded.stride,
                     furthest = nearest_bar(&found);
        double distance = 0;
        for (size_t q = 0; given && q < law->count; q++) {
            const row_prior own = guide_prior(law, given, q);
            distance += square(
                (anchors->points.at[anchor * anchors->points.stride + q] - own.centre) / own.sd);
        }
        for (size_t first = 0; first < D && distance < furthest; first += RUN)
            for (size_t d = first, end = min_size(first + RUN, D); d < end; d++) {
                const double squared = square(y[d] - mean[d]);
                distance += precision[d] * (squared < cap[d] ? squared : cap[d]);
            }
        nearest_offer(&found, anchor, distance);
    }
    return found;
}
