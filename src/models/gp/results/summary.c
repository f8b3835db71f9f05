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
#include "models/gp/results/in_use.h"
#include "models/gp/results/leading_words.h"
#include "models/gp/results/noise_words.h"
#include "models/gp/results/order.h"
#include "models/gp/results/scaled_latents.h"
#include "models/gp/results/sensitivity.h"
#include "models/gp/results/slopes.h"
#include "models/gp/results/time_words.h"
#include "models/gp/results/trends.h"
#include "models/gp/results/view_words.h"
#include "models/shown.h"

/* A latent dimension is in use when q(x) is this much narrower than the prior: -1/2 mean log S, in
 * nats. Its ARD weight alone would mislead, as a large signal variance makes up for a small one. */
#define LEAST_INFORMATION 0.05

/* An input is in use when it moves the fit by this share of the noise's variance. */
#define LEAST_SENSITIVITY 0.01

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
    double slopes = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        slopes += slopes_result_bytes(gp->views[v].Y.data->columns, gp->dims);
    const double cells = has_latents ? shown_bytes(data) : 0;
    const shard shown = shown_shard(data->rows);
    out->passing_bytes += slopes + cells * (double)shown.count / (double)shown.total +
                          slopes_work_bytes(gp->views[0].features->points, data->columns, gp->dims);
    out->passing_bytes += has_latents ? 0 : effects_bytes(data->columns, gp->dims);
    out->result_bytes += slopes + cells;
}

/* After `active` and the summary's table. */
static status put_input_results(const assembly *gp, const snapshot *now, bundle *out,
                                failure *error) {
    const problem *job = gp->job;
    if (job->is_only_scored)
        return STATUS_OK;
    TRY(slopes_put(job, now->functions, now->rows, problem_data(job)->rows, out, error));
    leading_describe(job, "input", &problem_inputs(job)->column_names,
                     bundle_find(out, "active")->data, out);
    TRY(fitted_put(job, now, out, error));
    return effects_put(gp, now, out, error);
}

/* What the passes over the views of a GP-LVM share. */
typedef struct {
    view_findings of_views;
    doubts found;
    bool only_spreads;
} inquest;

static status measure_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                           failure *error) {
    view_findings *found = &((inquest *)context)->of_views;
    const size_t v = (size_t)(now - now->views);
    TRY(baseline_find(gp, now, &found->plain[v], error));
    found->explained[v] = view_explained(now->table, own) - (1 - found->plain[v].left);
    if (gp->job->is_only_scored && gp->guided.count == 0 && gp->view_count == 1)
        return STATUS_OK;
    TRY(slopes_put(gp->job, now->functions, now->rows, gp->vector.rows, own, error));
    slopes_find_use(now->functions, own, found->use + v * gp->dims);
    return STATUS_OK;
}

static status inspect_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                           failure *error) {
    inquest *it = context;
    const size_t first = (size_t)(now - now->views) * gp->dims;
    if (!gp->job->is_only_scored) {
        TRY(trends_put(gp->job, now->functions, now->rows.mean, gp->vector.rows, own, error));
        leading_describe(now->table->job, "dimension", &(text_list){0}, it->of_views.active + first,
                         own);
    }
    return doubts_raise(gp, now, it->of_views.alone + first, "The size", own, &it->found, error);
}

static status describe_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                            failure *error) {
    TRY(covariates_describe(gp, now, own, error));
    noise_describe(now->table->job, now->table, now->functions, own);
    noise_advise_on_units(now->table->job, now->table, ((const inquest *)context)->only_spreads,
                          own);
    return STATUS_OK;
}

static void put_dimension_table(const assembly *gp, bundle *out) {
    const double *information = bundle_doubles(out, "information");
    bundle_add_line(out, "summary/table", "dimension  %10s  nats a row  in use",
                    gp->view_count > 1 ? "weight" : "ARD weight");
    for (size_t q = 0; q < gp->dims; q++)
        bundle_add_line(out, "summary/table", "%9zu  %10.3g  %10.3f  %s", q + 1,
                        embedding_weights(out)[q], fmax(0, information[q]), use_of(out, q));
}

static status put_latent_results(const problem *job, bundle *out, failure *error) {
    TRY(scaled_latents_put_fitted(job->ranks, problem_data(job)->rows, out, error));
    if (job->is_only_scored)
        return STATUS_OK;
    TRY(shown_put_rows(job, out, error));
    return shown_put_cells(job, out, error);
}

status summarise_gplvm(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const size_t Q = gp->dims, V = gp->view_count;
    inquest it = {.of_views = {.use = pool_doubles(&out->memory, V, Q),
                               .active = pool_take(&out->memory, V * Q, sizeof(int64_t)),
                               .alone = pool_take(&out->memory, V * Q, sizeof(int64_t))}};
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(publish_by_view(gp, now, measure_view, &it, out, error));
    guides_inform(&gp->guided, mat(it.of_views.use, V, Q), out);
    time_discount(gp, out, bundle_find(out, "information")->data);
    const baseline plain = gains_of_fit(gp, it.of_views.plain, out);
    const size_t used = put_active(gp, now, it.of_views.plain, bundle_doubles(out, "information"),
                                   LEAST_INFORMATION, out);
    views_put_shares(gp, &it.of_views, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(order_dimensions(gp, now, it.of_views.use, out, error));
    views_put_use(gp, &it.of_views, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    put_dimension_table(gp, out);
    TRY(put_latent_results(gp->job, out, error));
    TRY(publish_by_view(gp, now, inspect_view, &it, out, error));
    const doubts found = it.found;
    describe_use(gp, plain.gain, used, found.any, "latent dimension", out);
    views_describe(gp, &it.of_views, out);
    TRY(time_describe(gp, now->memory, out, error));
    guides_describe(gp, now, out);
    it.only_spreads = used > 0 && plain.gain > chance_gain(gp, used) &&
                      plain.gain_over_spreads <= chance_gain(gp, used);
    TRY(publish_by_view(gp, now, describe_view, &it, out, error));
    if (it.only_spreads)
        bundle_add_line(
            out, "summary/warnings",
            "The fit is no better than independent noise with each column's own spread, so the "
            "dimensions in use may stand for nothing but the wider columns.");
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
    const size_t used = put_active(gp, now, &plain, sensitivity,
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
    doubts found = {0};
    TRY(doubts_raise(gp, now, bundle_find(out, "active")->data, "The count of inputs in use", out,
                     &found, error));
    describe_use(gp, gains_of_fit(gp, &plain, out).gain, used, found.any, "input", out);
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
