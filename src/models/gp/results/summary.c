#include "models/gp/results/summary.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/gp/results/sensitivity.h"

/* A latent dimension is in use when q(x) is this much narrower than the prior: -1/2 mean log S, in
 * nats. Its ARD weight alone would mislead, as a large signal variance makes up for a small one. */
#define LEAST_INFORMATION 0.05

/* An input is in use when it moves the fit by this share of the noise's variance. */
#define LEAST_SENSITIVITY 0.01

/* Above this share of the variance, the fit itself takes the data for noise. */
#define MOSTLY_NOISE 0.9

/* Columns whose spreads differ by more than this factor may well have different units. */
#define UNLIKE_SPREADS 5.0

static double noise_share(const assembly *gp, const bundle *out) {
    return bundle_number(out, "params/noise_var") / gp->views[0].Y.variance;
}

/* The bound less the likelihood of pure noise, with one level for all columns. */
static double gain_over_noise(const assembly *gp, const bundle *out) {
    return bundle_number(out, "objective") +
           gp->views[0].Y.cells * (LOG_TWO_PI + log(gp->views[0].Y.variance) + 1) / 2;
}

/* The same with a level for each column, none below the fit's own. */
static double gain_over_unequal_noise(const assembly *gp, const bundle *out) {
    const centring *columns = &gp->views[0].columns;
    const double least = bundle_number(out, "params/noise_var");
    double gain = bundle_number(out, "objective");
    for (size_t d = 0; d < problem_data(gp->job)->columns; d++) {
        const double variance = square(columns->spread[d] / columns->scale[d]),
                     level = fmax(variance, least);
        gain += columns->count[d] * (LOG_TWO_PI + log(level) + variance / level) / 2;
    }
    return gain;
}

/* What chance could gain: BIC's price of the signal variance and of each weight in use. */
static double chance_gain(const assembly *gp, size_t used) {
    return (double)(1 + used) * log((double)problem_data(gp->job)->rows.total) / 2;
}

/* Puts `active`, and gives their count. None is in use if together they gain no more than chance
 * and leave nearly all the variance to the noise. */
static size_t put_active(const assembly *gp, const double *measure, double least, bundle *out) {
    const size_t Q = gp->dims;
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    size_t used = 0;
    for (size_t q = 0; q < Q; q++)
        used += measure[q] > least;
    if (gain_over_noise(gp, out) <= chance_gain(gp, used) && noise_share(gp, out) > MOSTLY_NOISE)
        used = 0;
    for (size_t q = 0; active && q < Q; q++)
        active[q] = used > 0 && measure[q] > least;
    bundle_put_integers(out, "active", active, Q);
    return used;
}

static const char *use_of(const bundle *out, size_t q) {
    return ((const int64_t *)bundle_find(out, "active")->data)[q] ? "yes" : "no";
}

/* `thing` is "latent dimension" or "input". */
static void describe_use(const assembly *gp, size_t used, const char *thing, bundle *out) {
    const size_t Q = gp->dims;
    const double gain = gain_over_noise(gp, out);
    const bool has_wild = wild_any(problem_wild(gp->job, TABLE_DATA)) ||
                          wild_any(problem_wild(gp->job, TABLE_INPUTS));
    if (used > 0)
        bundle_add_line(out, "summary/findings", "%zu of %zu %s%s %s in use.", used, Q, thing,
                        text_plural(Q), used == 1 ? "is" : "are");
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
    else
        bundle_add_line(out, "summary/findings",
                        "No structure was found: no %s is in use, and %sthe data look like noise.",
                        thing, problem_inputs(gp->job) ? "given these inputs " : "");
}

static void describe_noise(const assembly *gp, bundle *out) {
    const double noise = bundle_number(out, "params/noise_var"),
                 share = fmin(1, noise_share(gp, out));
    bundle_add_line(
        out, "summary/findings",
        "The noise has a standard deviation of %.3g, against %.3g for the%s data: it is %.3g%% of "
        "the variance, and the signal the rest.",
        sqrt(noise), sqrt(gp->views[0].Y.variance),
        gp->job->settings->standardize ? " standardized" : "", 100 * share);
    if (noise_share(gp, out) < 2 * NOISE_FLOOR)
        bundle_add_line(out, "summary/warnings",
                        "The noise is at its floor: the fit passes through the data. Look for "
                        "repeated rows, or for columns computed from others.");
}

static double tame_spread(const assembly *gp, size_t d) {
    return wild_tame_spread(problem_wild(gp->job, TABLE_DATA), d, gp->views[0].columns.spread[d]);
}

/* `is_suspect`: the fit shows that the spreads matter, however alike they are. */
static void advise_on_units(const assembly *gp, bool is_suspect, bundle *out) {
    const table *data = problem_data(gp->job);
    size_t widest = 0, narrowest = 0;
    for (size_t d = 0; d < data->columns; d++) {
        if (tame_spread(gp, d) > tame_spread(gp, widest))
            widest = d;
        if (tame_spread(gp, d) > 0 &&
            (tame_spread(gp, narrowest) == 0 || tame_spread(gp, d) < tame_spread(gp, narrowest)))
            narrowest = d;
    }
    if (gp->job->settings->standardize ||
        !(is_suspect || tame_spread(gp, widest) > UNLIKE_SPREADS * tame_spread(gp, narrowest)))
        return;
    bundle_add_line(
        out, "summary/advice",
        "The columns' spreads run from %.3g (column %s) to %.3g (column %s), but they share "
        "one noise level. If their units differ, add --standardize.",
        tame_spread(gp, narrowest), text_name_or_number(&data->column_names, narrowest).text,
        tame_spread(gp, widest), text_name_or_number(&data->column_names, widest).text);
}

status summarise_gplvm(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    (void)now;
    const size_t Q = gp->dims;
    const double *ard = bundle_doubles(out, "params/ard"),
                 *information = bundle_doubles(out, "information");
    const size_t used = put_active(gp, information, LEAST_INFORMATION, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    bundle_add_line(out, "summary/table", "dimension  ARD weight  nats a row  in use");
    for (size_t q = 0; q < Q; q++)
        bundle_add_line(out, "summary/table", "%9zu  %10.3g  %10.3f  %s", q + 1, ard[q],
                        fmax(0, information[q]), use_of(out, q));
    describe_use(gp, used, "latent dimension", out);
    describe_noise(gp, out);
    const bool only_spreads = used > 0 && gain_over_noise(gp, out) > chance_gain(gp, used) &&
                              gain_over_unequal_noise(gp, out) <= chance_gain(gp, used);
    if (only_spreads)
        bundle_add_line(
            out, "summary/warnings",
            "The fit is no better than independent noise with each column's own spread, so the "
            "dimensions in use may stand for nothing but the wider columns.");
    advise_on_units(gp, only_spreads, out);
    if (used == Q)
        bundle_add_line(
            out, "summary/advice",
            "Every latent dimension is in use, so the data may have more. Try --latent-dims %zu.",
            2 * Q);
    else if (used > 0)
        bundle_add_line(
            out, "summary/advice",
            "To confirm the size on held-out rows, try ardent sweep with --latent-dims %zu-%zu.",
            used > 2 ? used - 2 : 1, used + 1);
    return STATUS_OK;
}

status summarise_sparse_gp(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    TRY(sensitivity_put(gp, now, out, error));
    const double *ard = bundle_doubles(out, "params/ard"),
                 *sensitivity = bundle_doubles(out, "sensitivity");
    const size_t used = put_active(gp, sensitivity, LEAST_SENSITIVITY * noise_share(gp, out), out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    bundle_add_line(out, "summary/table", "%-20s  lengthscale  sensitivity  in use", "input");
    for (size_t q = 0; q < gp->dims; q++) {
        char lengthscale[32] = "constant";
        if (gp->space->unit[q] > 0)
            snprintf(lengthscale, sizeof lengthscale, "%.3g", 1 / sqrt(ard[q]));
        bundle_add_line(out, "summary/table", "%-20s  %11s  %11.3g  %s",
                        text_name_or_number(&problem_inputs(gp->job)->column_names, q).text,
                        lengthscale, sensitivity[q], use_of(out, q));
    }
    describe_use(gp, used, "input", out);
    describe_noise(gp, out);
    advise_on_units(gp, false, out);
    if (gp->points < problem_data(gp->job)->rows.total)
        bundle_add_line(
            out, "summary/advice",
            "To see whether more inducing points help, try ardent sweep with --inducing %zu,%zu.",
            gp->points, 2 * gp->points);
    return STATUS_OK;
}
