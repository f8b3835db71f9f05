#include "models/linear/verdict/draws.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "models/linear/verdict/evidence.h"

#define LEAST_STRENGTH 1e-12
#define GREATEST_STRENGTH 1e4
enum { HALVINGS = 13 }; /* of the logarithm's range, which leaves half a percent */

static double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)(share * (double)count)];
}

double draws_p_value(const double *draws, double observed) {
    size_t as_large = 1; /* the data count as one more draw */
    for (size_t draw = 0; draw < NULL_DRAWS; draw++)
        as_large += draws[draw] >= observed;
    return (double)as_large / (NULL_DRAWS + 1);
}

double draws_critical_value(double *draws) {
    return quantile(draws, NULL_DRAWS, 1 - VERDICT_LEVEL);
}

double draws_least_strength(bool (*is_found)(void *context, double strength), void *context) {
    double low = LEAST_STRENGTH, high = GREATEST_STRENGTH;
    for (int halving = 0; halving < HALVINGS; halving++) {
        const double middle = sqrt(low * high);
        if (is_found(context, middle))
            high = middle;
        else
            low = middle;
    }
    return high;
}

double draws_detectable_share(double *strengths) {
    const double strength = quantile(strengths, POWER_DRAWS, VERDICT_POWER);
    return strength < GREATEST_STRENGTH ? strength / (1 + strength) : 1;
}
