#include "models/gp/summary/summary.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "config/command_line.h"
#include "models/gp/objective/sizes.h"
#include "models/gp/posterior/scaled_latents.h"
#include "models/gp/results/baseline.h"
#include "models/gp/results/correlation.h"
#include "models/gp/results/effects.h"
#include "models/gp/results/explained.h"
#include "models/gp/results/fitted.h"
#include "models/gp/results/order.h"
#include "models/gp/results/sensitivity.h"
#include "models/gp/results/slopes.h"
#include "models/gp/results/trends.h"
#include "models/gp/results/tuning.h"
#include "models/gp/summary/batch_words.h"
#include "models/gp/summary/count_words.h"
#include "models/gp/summary/covariate_words.h"
#include "models/gp/summary/diagnostics/diagnostics.h"
#include "models/gp/summary/diagnostics/survey.h"
#include "models/gp/summary/guide_words.h"
#include "models/gp/summary/in_use.h"
#include "models/gp/summary/leading_words.h"
#include "models/gp/summary/noise_words.h"
#include "models/gp/summary/ring_words.h"
#include "models/gp/summary/time_words.h"
#include "models/gp/summary/view_words.h"
#include "models/shown.h"

/* An input is in use when it moves the fit by this share of the noise's variance. */
#define LEAST_SENSITIVITY 0.01

/* Rare counts are nearly all noise, so there it is enough to save a column this much deviance. */
#define LEAST_DEVIANCE 20.0

/* From 1, or it could only confirm a size that is too high. */
static void advise_a_sweep(const assembly *gp, size_t used, bundle *out) {
    settings values = problem_asked(gp->job);
    failure ignored;
    phrase sizes;
    snprintf(sizes.text, sizeof sizes.text, "%zu-%zu", max_size(1, guide_first_free(&gp->guided)),
             max_size(used, guide_first_free(&gp->guided)) + 1);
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
    for (size_t v = 0; v < gp->view_count; v++)
        if (view_is_gaussian(&gp->views[v]))
            out->passing_bytes += fmax(survey_bytes(gp->views[v].Y.data, gp->dims),
                                       correlation_bytes(gp->views[v].Y.data));
    if (gp->job->is_only_scored)
        return;
    double by_column = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        by_column +=
            slopes_result_bytes(gp->views[v].Y.data->columns, gp->dims) +
            (has_latents ? tuning_result_bytes(gp->views[v].Y.data->columns, gp->dims) : 0);
    const double entries = has_latents ? shown_bytes(data) : 0;
    const shard shown = shown_shard(data->rows);
    out->passing_bytes += by_column + entries * (double)shown.count / (double)shown.total +
                          slopes_work_bytes(gp->views[0].features->points, data->columns, gp->dims);
    out->passing_bytes += has_latents
                              ? tuning_work_bytes(data, gp->views[0].features->points, gp->dims)
                              : effects_bytes(data->columns, gp->dims);
    out->result_bytes += by_column + entries;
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
    double leading[LIMIT_LATENT_DIMS]; /* as in slopes_find_use */
    bool has_warned;
} summary_context;

static status measure_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                           failure *error) {
    summary_context *it = context;
    view_findings *found = &it->of_views;
    const size_t v = (size_t)(now - now->views);
    TRY(baseline_find(gp, now, &found->plain[v], error));
    found->explained[v] = explained_share(now->table, own) - (1 - found->plain[v].left);
    TRY(slopes_put(gp->job, now->functions, now->rows, gp->vector.rows, own, error));
    slopes_find_use(now->functions, own, found->use + v * gp->dims, it->leading);
    return STATUS_OK;
}

static status inspect_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                           failure *error) {
    summary_context *it = context;
    const size_t first = (size_t)(now - now->views) * gp->dims;
    if (!gp->job->is_only_scored) {
        TRY(trends_put(gp->job, now->functions, now->rows.mean, gp->vector.rows, own, error));
        TRY(tuning_put(now, it->of_views.active + first, own, error));
        leading_describe(now->table->job, "dimension", &(text_list){0}, it->of_views.active + first,
                         own);
    }
    return diagnostics_run(gp, now, "The size", own, &it->has_warned, error);
}

static status describe_view(const assembly *gp, const snapshot *now, void *context, bundle *own,
                            failure *error) {
    (void)context;
    TRY(covariates_describe(gp, now, own, error));
    if (view_is_gaussian(now->table))
        noise_describe(now->table->job, now->table, now->functions, own);
    else
        counts_describe(now, own);
    return STATUS_OK;
}

static void put_dimension_table(const assembly *gp, bundle *out) {
    const double *information = bundle_doubles(out, "information");
    bundle_add_line(out, "summary/table", "dimension  %10s  nats a row  in use",
                    bundle_find(out, "embedding_weights") ? "weight" : "ARD weight");
    for (size_t q = 0; q < gp->dims; q++)
        bundle_add_line(out, "summary/table", "%9zu  %10.3g  %10.3f  %s", q + 1,
                        embedding_weights(out)[q] > DBL_EPSILON ? embedding_weights(out)[q] : 0,
                        fmax(0, information[q]), use_of(out, q));
}

static status put_latent_results(const problem *job, bundle *out, failure *error) {
    TRY(scaled_latents_put_fitted(job->ranks, problem_data(job)->rows, out, error));
    if (job->is_only_scored)
        return STATUS_OK;
    TRY(shown_put_rows(job, out, error));
    return shown_put_entries(job, out, error);
}

status summarise_gplvm(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const size_t Q = gp->dims, V = gp->view_count;
    summary_context it = {.of_views = {.use = pool_doubles(&out->memory, V, Q),
                                       .active = pool_take(&out->memory, V * Q, sizeof(int64_t)),
                                       .alone = pool_take(&out->memory, V * Q, sizeof(int64_t))}};
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(publish_by_view(gp, now, measure_view, &it, out, error));
    guides_inform(&gp->guided, mat(it.of_views.use, V, Q), out);
    time_discount(gp, out, bundle_find(out, "information")->data);
    double counted[LIMIT_LATENT_DIMS];
    memcpy(counted, bundle_doubles(out, "information"), Q * sizeof *counted);
    rings_discount(gp, counted);
    const size_t single = discount_single_columns(gp, it.of_views.use, it.leading, counted),
                 used = put_active(gp, now, it.of_views.plain, counted, LEAST_INFORMATION, out);
    views_put_shares(gp, &it.of_views, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(order_dimensions(gp, now, it.of_views.use, out, error));
    views_put_use(gp, &it.of_views, out);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    put_dimension_table(gp, out);
    TRY(put_latent_results(gp->job, out, error));
    TRY(publish_by_view(gp, now, inspect_view, &it, out, error));
    describe_size(gp, it.of_views.plain, used, single, out);
    TRY(rings_describe(gp, now, used, out, error));
    views_describe(gp, &it.of_views, out);
    TRY(time_describe(gp, now->memory, out, error));
    guides_describe(gp, now, out);
    TRY(publish_by_view(gp, now, describe_view, &it, out, error));
    TRY(batches_describe(gp, now->memory, out, error));
    if (used == Q && Q < sizes_all_columns(gp->job) && !lacks_columns(gp, used) && !it.has_warned)
        bundle_add_line(out, "summary/advice",
                        "To see whether there are more, try --latent-dims %zu.", 2 * Q);
    else if (used > 0 && used < Q && gp->guided.rings == 0)
        advise_a_sweep(gp, used, out);
    return STATUS_OK;
}

/* In a short table, chance alone would pass those. By BIC an input must save log N in deviance. */
static double least_sensitivity(const snapshot *now, const bundle *out) {
    const view *table = now->table;
    const double N = (double)table->Y.data->rows.total,
                 chance = log(N) / (N * (double)table->Y.data->columns);
    return view_is_gaussian(table)
               ? fmax(chance, LEAST_SENSITIVITY) * noise_share(table, now->functions)
               : fmax(chance, fmin(LEAST_SENSITIVITY, LEAST_DEVIANCE / N)) /
                     explained_unit(table, out);
}

status summarise_sparse_gp(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    baseline plain;
    TRY(baseline_find(gp, now, &plain, error));
    TRY(sensitivity_put(gp, now, out, error));
    const double *ard = bundle_doubles(out, "params/ard"),
                 *sensitivity = bundle_doubles(out, "sensitivity");
    const size_t used = put_active(gp, now, &plain, sensitivity, least_sensitivity(now, out), out);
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
    bool has_warned = false;
    TRY(diagnostics_run(gp, now, "The count of inputs in use", out, &has_warned, error));
    describe_use(gp, gain_of_fit(gp, &plain, out), used, "input", out);
    TRY(describe_view(gp, now, NULL, out, error));
    return batches_describe(gp, now->memory, out, error);
}
