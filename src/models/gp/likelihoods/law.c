#include "models/gp/likelihoods/law.h"

#include "base/numbers.h"

/* Wrong cells follow Cauchy's law, so that no value is too large, with a scale of so many spreads.
 */
#define WRONG_SPREADS 3.0

status law_read(const bundle *stored, noise_law *law, failure *error) {
    *law = (noise_law){.freedom = INFINITY};
    if (!bundle_find(stored, "robust/freedom"))
        return STATUS_OK;
    *law = (noise_law){.freedom = bundle_number(stored, "robust/freedom"),
                       .share = bundle_number(stored, "robust/share"),
                       .spread = bundle_doubles(stored, "robust/spread"),
                       .leeway = bundle_doubles(stored, "robust/leeway"),
                       .width = bundle_doubles(stored, "robust/width")};
    if (!(law->freedom > 2 && law->share < 1 && law->spread && law->leeway && law->width))
        return REFUSE(error,
                      "/robust needs a freedom above 2, a share below 1, spread, leeway and width");
    return STATUS_OK;
}

void law_put(const noise_law *law, size_t columns, bundle *out) {
    bundle_put_number(out, "robust/freedom", law->freedom);
    bundle_put_number(out, "robust/share", law->share);
    bundle_put_copy(out, "robust/spread", law->spread, columns);
    bundle_put_copy(out, "robust/leeway", law->leeway, columns);
    bundle_put_copy(out, "robust/width", law->width, columns);
}

double law_height(const noise_law *law, double cells) {
    const double half = law->freedom / 2;
    if (isinf(half))
        return 0;
    return lgamma(half + cells / 2) - lgamma(half) + cells * (log1p(-law->share) - log(half) / 2);
}

double law_fall(const noise_law *law, double cells, double squares) {
    return isinf(law->freedom) ? squares / 2
                               : (law->freedom + cells) / 2 * log1p(squares / law->freedom);
}

double law_weight(const noise_law *law, double cells, double squares) {
    return isinf(law->freedom) ? 1 : (law->freedom + cells) / (law->freedom + squares);
}

double law_widening(const noise_law *law, double cells, double squares) {
    return isinf(law->freedom) ? 1 : (law->freedom + squares) / (law->freedom + cells - 2);
}

double law_of_wrong(const noise_law *law, size_t column, double cell) {
    return log(law->share) + log_cauchy_density(cell, 0, WRONG_SPREADS * law->spread[column]);
}
