#include "models/leading.h"

#include "base/nearest.h"
#include "config/settings.h"

/* A column that rises in a tenth of the rows, and is flat in the rest, has a mean slope of 0.32 of
 * its root mean square. */
#define LEAST_STEADY_SHARE 0.3

/* A column with less than this share of the strength of the strongest does not lead. */
#define WEAKEST 0.2

static double entry_of(const bundle *arrays, const char *name, size_t column, size_t dim) {
    return bundle_doubles(arrays, name)[column * bundle_extent(arrays, name, 1) + dim];
}

const char *leading_unit(const bundle *arrays) {
    const size_t likelihood = likelihood_named(bundle_text(arrays, "params/likelihood"));
    return likelihood_has_rates(likelihood)     ? "log fold change"
           : likelihood == LIKELIHOOD_BERNOULLI ? "log odds ratio"
                                                : NULL;
}

double leading_overall_slope(const bundle *arrays, size_t column, size_t dim) {
    return entry_of(arrays, bundle_find(arrays, "slopes/trend") ? "slopes/trend" : "slopes/mean",
                    column, dim);
}

static int sign_beyond(double value, double least) {
    return (value > least) - (value < -least);
}

int leading_direction(const bundle *arrays, size_t column, size_t dim) {
    const double least = LEAST_STEADY_SHARE * entry_of(arrays, "slopes/rms", column, dim);
    const int overall = sign_beyond(leading_overall_slope(arrays, column, dim), least),
              at_rows = sign_beyond(entry_of(arrays, "slopes/mean", column, dim), least);
    return overall == -at_rows ? 0 : overall;
}

/* Of the columns that have a direction, or of those without: a distance is minus the strength. */
static nearest strongest(const bundle *arrays, size_t dim, bool steady) {
    const double *noise_sd = bundle_doubles(arrays, "slopes/noise_sd");
    const size_t D =
        bundle_find(arrays, "slopes/mean") ? bundle_extent(arrays, "slopes/rms", 0) : 0;
    nearest found = {.wanted = MOST_LEADING};
    for (size_t d = 0; noise_sd && d < D; d++) {
        const double slope = steady ? leading_overall_slope(arrays, d, dim)
                                    : entry_of(arrays, "slopes/rms", d, dim),
                     strength = fabs(slope) / noise_sd[d];
        if ((leading_direction(arrays, d, dim) != 0) == steady && strength > 0 &&
            isfinite(strength))
            nearest_offer(&found, d, -strength);
    }
    return found;
}

static void drop_weaker(nearest *found, double distance) {
    while (found->count > 0 && found->distance[found->count - 1] > distance)
        found->count--;
}

leaders leading_columns(const bundle *arrays, size_t dim) {
    nearest steady = strongest(arrays, dim, true), bent = strongest(arrays, dim, false);
    const double bar = WEAKEST * fmin(steady.distance[0], bent.distance[0]);
    drop_weaker(&steady, bar);
    drop_weaker(&bent, bar);
    while (steady.count + bent.count > MOST_LEADING) {
        const bool bent_yields = bent.count > MOST_LEADING / 4 ||
                                 bent.distance[bent.count - 1] > steady.distance[steady.count - 1];
        (bent_yields ? &bent : &steady)->count--;
    }
    leaders found = {0};
    for (size_t i = 0; i < steady.count + bent.count; i++)
        found.columns[found.count++] =
            i < steady.count ? steady.index[i] : bent.index[i - steady.count];
    return found;
}
