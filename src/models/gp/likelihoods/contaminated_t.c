#include "models/gp/likelihoods/contaminated_t.h"

#include "base/numbers.h"

/* Outliers follow a Cauchy distribution, so that no value is too large, with a scale of so many
 * spreads.
 */
#define OUTLIER_SPREADS 3.0

status contaminated_t_read(const bundle *stored, contaminated_t *likelihood, failure *error) {
    *likelihood = (contaminated_t){.freedom = INFINITY};
    if (!bundle_find(stored, "robust/freedom"))
        return STATUS_OK;
    *likelihood = (contaminated_t){.freedom = bundle_number(stored, "robust/freedom"),
                                   .share = bundle_number(stored, "robust/share"),
                                   .spread = bundle_doubles(stored, "robust/spread"),
                                   .leeway = bundle_doubles(stored, "robust/leeway"),
                                   .width = bundle_doubles(stored, "robust/width")};
    if (!(likelihood->freedom > 2 && likelihood->share < 1 && likelihood->spread &&
          likelihood->leeway && likelihood->width))
        return REFUSE(error,
                      "/robust needs a freedom above 2, a share below 1, spread, leeway and width");
    return STATUS_OK;
}

void contaminated_t_put(const contaminated_t *likelihood, size_t columns, bundle *out) {
    bundle_put_number(out, "robust/freedom", likelihood->freedom);
    bundle_put_number(out, "robust/share", likelihood->share);
    bundle_put_copy(out, "robust/spread", likelihood->spread, columns);
    bundle_put_copy(out, "robust/leeway", likelihood->leeway, columns);
    bundle_put_copy(out, "robust/width", likelihood->width, columns);
}

double contaminated_t_log_normaliser(const contaminated_t *likelihood, double entries) {
    const double half = likelihood->freedom / 2;
    if (isinf(half))
        return 0;
    return lgamma(half + entries / 2) - lgamma(half) +
           entries * (log1p(-likelihood->share) - log(half) / 2);
}

double contaminated_t_penalty(const contaminated_t *likelihood, double entries, double squares) {
    return isinf(likelihood->freedom)
               ? squares / 2
               : (likelihood->freedom + entries) / 2 * log1p(squares / likelihood->freedom);
}

double contaminated_t_weight(const contaminated_t *likelihood, double entries, double squares) {
    return isinf(likelihood->freedom)
               ? 1
               : (likelihood->freedom + entries) / (likelihood->freedom + squares);
}

double contaminated_t_inverse_weight(const contaminated_t *likelihood, double entries,
                                     double squares) {
    return isinf(likelihood->freedom)
               ? 1
               : (likelihood->freedom + squares) / (likelihood->freedom + entries - 2);
}

double contaminated_t_log_outlier(const contaminated_t *likelihood, size_t column, double entry) {
    return log(likelihood->share) +
           log_cauchy_density(entry, 0, OUTLIER_SPREADS * likelihood->spread[column]);
}
