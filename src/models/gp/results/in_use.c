#include "models/gp/results/in_use.h"

#include "base/numbers.h"
#include "models/gp/results/noise_words.h"

/* Above this share of the variance, the fit itself takes the data for noise. */
#define MOSTLY_NOISE 0.9

double chance_gain(const assembly *gp, size_t used) {
    double gain = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        gain += (double)(1 + used) * log((double)gp->vector.rows.total) / 2 +
                (double)(gp->views[v].noise->levels - 1) / 2;
    return gain;
}

baseline gains_of_fit(const assembly *gp, const baseline *by_view, const bundle *out) {
    baseline sum = {bundle_number(out, "objective"), bundle_number(out, "objective"), 0};
    for (size_t v = 0; v < gp->view_count; v++) {
        sum.gain += by_view[v].gain;
        sum.gain_over_spreads += by_view[v].gain_over_spreads;
    }
    return sum;
}

size_t put_active(const assembly *gp, const snapshot *now, const baseline *by_view,
                  const double *measure, double least, bundle *out) {
    const size_t Q = gp->dims;
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    size_t used = 0;
    for (size_t q = 0; q < Q; q++)
        used += measure[q] > least;
    bool is_noise = gains_of_fit(gp, by_view, out).gain <= chance_gain(gp, used);
    for (size_t v = 0; v < gp->view_count; v++)
        is_noise &= noise_share(now[v].table, now[v].functions) > MOSTLY_NOISE * by_view[v].left;
    used = is_noise ? 0 : used;
    for (size_t q = 0; active && q < Q; q++)
        active[q] = used > 0 && measure[q] > least;
    bundle_put_integers(out, "active", active, Q);
    return used;
}

const char *use_of(const bundle *out, size_t q) {
    return ((const int64_t *)bundle_find(out, "active")->data)[q] ? "yes" : "no";
}

void describe_use(const assembly *gp, double gain, size_t used, bool is_doubted, const char *thing,
                  bundle *out) {
    const size_t Q = gp->dims;
    bool has_wild = wild_any(problem_wild(gp->job, TABLE_INPUTS));
    for (size_t v = 0; v < gp->view_count; v++)
        has_wild |= wild_any(problem_wild(gp->views[v].job, TABLE_DATA)) && !gp->views[v].Y.mends;
    if (used > 0)
        bundle_add_line(out, "summary/findings", "%zu of %zu %s%s %s in use.%s", used, Q, thing,
                        text_plural(Q), used == 1 ? "is" : "are",
                        is_doubted ? " That is not to be trusted: see the warnings." : "");
    else if (gain > chance_gain(gp, Q))
        bundle_add_line(
            out, "summary/findings",
            "No %s counts as in use, yet the bound is %.0f nats above that of pure noise: "
            "there is structure, but it is weak or lies in few rows.",
            thing, gain);
    else if (has_wild)
        bundle_add_line(
            out, "summary/findings",
            "No %s is in use, but the wild cells may be hiding what structure there is.", thing);
    else if (is_doubted)
        bundle_add_line(out, "summary/findings",
                        "No %s is in use. That is not to be trusted: see the warnings.", thing);
    else
        bundle_add_line(out, "summary/findings",
                        "No structure was found: no %s is in use, and %sthe data look like noise.",
                        thing,
                        problem_inputs(gp->job) ? "given these inputs "
                        : gp->covariates > 0    ? "given the covariates "
                                                : "");
}
