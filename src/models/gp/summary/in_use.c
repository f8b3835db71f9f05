#include "models/gp/summary/in_use.h"

#include "base/numbers.h"
#include "models/gp/objective/sizes.h"
#include "models/gp/results/explained.h"

/* Above this share of the variance, the fit itself takes the data for noise. */
#define MOSTLY_NOISE 0.9

/* Times what chance gains with Gaussian noise. Independent lognormal columns gain up to 8. */
#define MOST_GAIN_OF_TAILS 10.0

/* The one column takes this share of the dimension's use, and the others together no more than so
 * many noise variances beyond chance, which gives each about one part in the row count. */
#define SINGLE_SHARE 0.85
#define SINGLE_REST 0.1
enum { LEAST_COLUMNS = 3 }; /* among which one is few */

size_t discount_single_columns(const assembly *gp, const double *use, const double *leading,
                               double *information) {
    const size_t D = sizes_all_columns(gp->job);
    const double rest = SINGLE_REST + 4 * (double)D / (double)gp->vector.rows.total;
    size_t count = 0;
    for (size_t q = guide_first_free(&gp->guided); q < gp->dims && D >= LEAST_COLUMNS; q++) {
        double all = 0;
        for (size_t v = 0; v < gp->view_count; v++)
            all += use[v * gp->dims + q];
        if (information[q] > LEAST_INFORMATION &&
            leading[q] > fmax(SINGLE_SHARE * all, all - rest)) {
            information[q] = 0;
            count++;
        }
    }
    return count;
}

double chance_gain(const assembly *gp, size_t used) {
    double gain = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        gain += (double)(1 + used) * log((double)gp->vector.rows.total) / 2 +
                (double)(gp->views[v].term->levels - 1) / 2;
    return gain;
}

double gain_of_fit(const assembly *gp, const baseline *by_view, const bundle *out) {
    double gain = bundle_number(out, "objective");
    for (size_t v = 0; v < gp->view_count; v++)
        gain += by_view[v].gain;
    return gain;
}

static bool are_correlated(const assembly *gp, const baseline *by_view) {
    bool any = false;
    for (size_t v = 0; v < gp->view_count; v++)
        any |= by_view[v].is_correlated;
    return any;
}

static bool fits_only_tails(const assembly *gp, const baseline *by_view, const bundle *out) {
    return by_view->has_heavy_tails &&
           gain_of_fit(gp, by_view, out) <= MOST_GAIN_OF_TAILS * chance_gain(gp, gp->dims);
}

size_t put_active(const assembly *gp, const snapshot *now, const baseline *by_view,
                  const double *measure, double least, bundle *out) {
    const size_t Q = gp->dims;
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    size_t used = 0;
    for (size_t q = 0; q < Q; q++)
        used += measure[q] > least;
    bool is_noise =
        gain_of_fit(gp, by_view, out) <= chance_gain(gp, used) && !are_correlated(gp, by_view);
    for (size_t v = 0; v < gp->view_count; v++)
        is_noise = is_noise &&
                   noise_share(now[v].table, now[v].functions) > MOSTLY_NOISE * by_view[v].left;
    used = is_noise || fits_only_tails(gp, by_view, out) ? 0 : used;
    for (size_t q = 0; active && q < Q; q++)
        active[q] = used > 0 && measure[q] > least;
    bundle_put_integers(out, "active", active, Q);
    return used;
}

const char *use_of(const bundle *out, size_t q) {
    return ((const int64_t *)bundle_find(out, "active")->data)[q] ? "yes" : "no";
}

void describe_use(const assembly *gp, double gain, size_t used, const char *thing, bundle *out) {
    const size_t Q = gp->dims;
    bool has_extremes = extremes_any(problem_extremes(gp->job, TABLE_INPUTS));
    for (size_t v = 0; v < gp->view_count; v++)
        has_extremes |= extremes_any(problem_extremes(gp->views[v].job, TABLE_DATA)) &&
                        !gp->views[v].Y.imputations;
    if (used > 0)
        bundle_add_line(out, "summary/findings", "%zu of %zu %s%s %s in use.", used, Q, thing,
                        text_plural(Q), used == 1 ? "is" : "are");
    else if (gain > chance_gain(gp, Q))
        bundle_add_line(
            out, "summary/findings",
            "No %s counts as in use, yet the bound is %.0f nats above that of pure noise: "
            "there is structure, but it is weak or lies in few rows.",
            thing, gain);
    else if (has_extremes)
        bundle_add_line(
            out, "summary/findings",
            "No %s is in use, but the extreme values may be hiding what structure there is.",
            thing);
    else
        bundle_add_line(out, "summary/findings",
                        "No structure was found: no %s is in use, and %sthe data look like noise.",
                        thing,
                        problem_inputs(gp->job) ? "given these inputs "
                        : gp->covariates > 0    ? "given the covariates "
                                                : "");
}

bool lacks_columns(const assembly *gp, size_t used) {
    const double D = (double)sizes_all_columns(gp->job),
                 k = (double)(used - guide_first_free(&gp->guided));
    return k >= D || (gp->views->term->levels > 1 && square(D - k - 1) < D + k + 1);
}

void describe_size(const assembly *gp, const baseline *by_view, size_t used, size_t single,
                   bundle *out) {
    const double gain = single > 0 ? 0 : gain_of_fit(gp, by_view, out);
    const bool has_free = used > guide_first_free(&gp->guided);
    if (has_free && lacks_columns(gp, used))
        bundle_add_line(out, "summary/findings",
                        "The size is at least %zu: with so few columns, a further latent dimension "
                        "cannot be told from their noise.",
                        used);
    else if (used > 0 && used + single == gp->dims)
        bundle_add_line(out, "summary/findings",
                        "The size is at least %zu: every latent dimension on offer is in use.",
                        used);
    else if (fits_only_tails(gp, by_view, out))
        bundle_add_line(
            out, "summary/findings",
            "No structure was found: no latent dimension is in use, and the data look like "
            "noise with heavy tails.");
    else if (used == 0 && are_correlated(gp, by_view) && gain <= chance_gain(gp, gp->dims))
        bundle_add_line(
            out, "summary/findings",
            "No latent dimension counts as in use, yet the columns are correlated beyond "
            "chance: there is structure, but it is too weak to fit.");
    else
        describe_use(gp, gain, used, "latent dimension", out);
    if (single > 0)
        bundle_add_line(
            out, "summary/findings",
            "%zu dimension%s only one column%s, as its noise would, and %s not counted.", single,
            single == 1 ? " serves" : "s serve", single == 1 ? "" : " each",
            single == 1 ? "is" : "are");
}
