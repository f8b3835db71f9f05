#include "models/gp/results/summary.h"

#include <stdio.h>

#include "base/numbers.h"
#include "config/command_line.h"
#include "models/gp/checks/doubts.h"
#include "models/gp/results/baseline.h"
#include "models/gp/results/covariate_words.h"
#include "models/gp/results/effects.h"
#include "models/gp/results/fitted.h"
#include "models/gp/results/guide_words.h"
#include "models/gp/results/leading_words.h"
#include "models/gp/results/noise_words.h"
#include "models/gp/results/scaled_latents.h"
#include "models/gp/results/sensitivity.h"
#include "models/gp/results/slopes.h"
#include "models/gp/results/trends.h"
#include "models/shown.h"

/* A latent dimension is in use when q(x) is this much narrower than the prior: -1/2 mean log S, in
 * nats. Its ARD weight alone would mislead, as a large signal variance makes up for a small one. */
#define LEAST_INFORMATION 0.05

/* An input is in use when it moves the fit by this share of the noise's variance. */
#define LEAST_SENSITIVITY 0.01

/* Above this share of the variance, the fit itself takes the data for noise. */
#define MOSTLY_NOISE 0.9

/* What chance could gain: BIC's price of the signal variance and of each weight in use, and half
 * a nat for each further column with a signal of its own. */
static double chance_gain(const assembly *gp, size_t used) {
    return (double)(1 + used) * log((double)problem_data(gp->job)->rows.total) / 2 +
           (double)(gp->views[0].noise->levels - 1) / 2;
}

/* Puts `active`, and gives their count. None is in use if together they gain no more than chance
 * and leave nearly all the variance to the noise. */
static size_t put_active(const assembly *gp, const posterior *fit, baseline plain,
                         const double *measure, double least, bundle *out) {
    const size_t Q = gp->dims;
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    size_t used = 0;
    for (size_t q = 0; q < Q; q++)
        used += measure[q] > least;
    if (plain.gain <= chance_gain(gp, used) &&
        noise_share(&gp->views[0], fit) > MOSTLY_NOISE * plain.left)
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
static void describe_use(const assembly *gp, double gain, size_t used, bool is_doubted,
                         const char *thing, bundle *out) {
    const size_t Q = gp->dims;
    const bool has_wild = (wild_any(problem_wild(gp->job, TABLE_DATA)) && !gp->views[0].Y.mends) ||
                          wild_any(problem_wild(gp->job, TABLE_INPUTS));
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

/* From 1, or it could only confirm a size that is too high. */
static void advise_a_sweep(const assembly *gp, size_t used, bundle *out) {
    settings values = problem_asked(gp->job);
    failure ignored;
    phrase sizes;
    snprintf(sizes.text, sizeof sizes.text, "%zu-%zu", max_size(1, gp->guided.count),
             max_size(used, gp->guided.count) + 1);
    const bool can_list =
        settings_set(&values, option_find("latent-dims"), sizes.text, &ignored) == STATUS_OK;
    const command_line sweep = command_line_of("sweep", &values, "-sweep");
    if (can_list && *sweep.text)
        bundle_add_line(out, "summary/advice", "To confirm the size on held-out rows: %s",
                        sweep.text);
    else
        bundle_add_line(
            out, "summary/advice",
            "To confirm the size on held-out rows, try ardent sweep with --latent-dims %s.",
            sizes.text);
}

void summary_add_bytes(const assembly *gp, model *out) {
    const table *data = problem_data(gp->job);
    const bool has_latents = gp->space->kind->learnt != NULL;
    const double a_row = has_latents ? 8 * (double)gp->dims : 0; /* of the embedding */
    out->passing_bytes += a_row * (double)data->rows.count;
    out->result_bytes += a_row * (double)data->rows.total;
    if (gp->job->is_only_scored)
        return;
    const double slopes = slopes_result_bytes(data->columns, gp->dims),
                 cells = has_latents ? shown_bytes(data) : 0;
    const shard shown = shown_shard(data->rows);
    out->passing_bytes += slopes + cells * (double)shown.count / (double)shown.total +
                          slopes_work_bytes(gp->views[0].features->points, data->columns, gp->dims);
    out->passing_bytes += has_latents ? 0 : effects_bytes(data->columns, gp->dims);
    out->result_bytes += slopes + cells;
}

/* After `active` and the summary's table. */
static status put_latent_results(const problem *job, const snapshot *now, bundle *out,
                                 failure *error) {
    const shard rows = problem_data(job)->rows;
    const double *means = bundle_doubles(out, "params/latent_mean");
    TRY(scaled_latents_rank(job->ranks, rows, out, error));
    TRY(scaled_latents_put(job->ranks, out, means, rows, out, error));
    if (job->is_only_scored)
        return STATUS_OK;
    TRY(trends_put(job, now->functions, means, rows, out, error));
    leading_describe(job, "dimension", &(text_list){0}, out);
    TRY(shown_put_rows(job, out, error));
    return shown_put_cells(job, out, error);
}

/* Likewise. */
static status put_input_results(const assembly *gp, const snapshot *now, bundle *out,
                                failure *error) {
    const problem *job = gp->job;
    if (job->is_only_scored)
        return STATUS_OK;
    TRY(slopes_put(job, now->functions, now->rows, problem_data(job)->rows, out, error));
    leading_describe(job, "input", &problem_inputs(job)->column_names, out);
    TRY(fitted_put(job, now, out, error));
    return effects_put(gp, now, out, error);
}

status summarise_gplvm(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const posterior *fit = now->functions;
    baseline plain;
    TRY(baseline_find(gp, now, &plain, error));
    const size_t Q = gp->dims;
    const double *ard = bundle_doubles(out, "params/ard"),
                 *information = bundle_doubles(out, "information");
    if (!gp->job->is_only_scored || gp->guided.count > 0)
        TRY(slopes_put(gp->job, now->functions, now->rows, problem_data(gp->job)->rows, out,
                       error));
    guides_inform(&gp->guided, fit, out);
    const size_t used = put_active(gp, fit, plain, information, LEAST_INFORMATION, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    bundle_add_line(out, "summary/table", "dimension  ARD weight  nats a row  in use");
    for (size_t q = 0; q < Q; q++)
        bundle_add_line(out, "summary/table", "%9zu  %10.3g  %10.3f  %s", q + 1, ard[q],
                        fmax(0, information[q]), use_of(out, q));
    TRY(put_latent_results(gp->job, now, out, error));
    doubts found;
    TRY(doubts_raise(gp, now, "The size", out, &found, error));
    describe_use(gp, plain.gain, used, found.any, "latent dimension", out);
    guides_describe(gp, now, out);
    TRY(covariates_describe(gp, now, out, error));
    noise_describe(gp->job, &gp->views[0], fit, out);
    const bool only_spreads = used > 0 && plain.gain > chance_gain(gp, used) &&
                              plain.gain_over_spreads <= chance_gain(gp, used);
    if (only_spreads)
        bundle_add_line(
            out, "summary/warnings",
            "The fit is no better than independent noise with each column's own spread, so the "
            "dimensions in use may stand for nothing but the wider columns.");
    noise_advise_on_units(gp->job, &gp->views[0], only_spreads, out);
    doubts_advise(gp, found, out);
    if (used == Q && !found.needs_column_noise && !found.needs_robust && !found.needs_sweep)
        bundle_add_line(
            out, "summary/advice",
            "Every latent dimension is in use, so the data may have more. Try --latent-dims %zu.",
            2 * Q);
    else if (used > 0 && (found.needs_sweep || !doubts_have_remedy(found)))
        advise_a_sweep(gp, used, out);
    return STATUS_OK;
}

status summarise_sparse_gp(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const posterior *fit = now->functions;
    baseline plain;
    TRY(baseline_find(gp, now, &plain, error));
    TRY(sensitivity_put(gp, now, out, error));
    const double *ard = bundle_doubles(out, "params/ard"),
                 *sensitivity = bundle_doubles(out, "sensitivity");
    const size_t used = put_active(gp, fit, plain, sensitivity,
                                   LEAST_SENSITIVITY * noise_share(&gp->views[0], fit), out);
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
    TRY(put_input_results(gp, now, out, error));
    doubts found;
    TRY(doubts_raise(gp, now, "The count of inputs in use", out, &found, error));
    describe_use(gp, plain.gain, used, found.any, "input", out);
    TRY(covariates_describe(gp, now, out, error));
    noise_describe(gp->job, &gp->views[0], fit, out);
    noise_advise_on_units(gp->job, &gp->views[0], false, out);
    doubts_advise(gp, found, out);
    if (!found.any && gp->points < problem_data(gp->job)->rows.total)
        bundle_add_line(
            out, "summary/advice",
            "To see whether more inducing points help, try ardent sweep with --inducing %zu,%zu.",
            gp->points, 2 * gp->points);
    return STATUS_OK;
}
