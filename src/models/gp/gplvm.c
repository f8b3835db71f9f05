/* The Bayesian GP-LVM (Titsias and Lawrence 2010): the latents are inferred
 * (docs/methods/gplvm.md). */
#include "base/numbers.h"
#include "models/gp/fitting/drafts/drafts.h"
#include "models/gp/fitting/drafts/handover.h"
#include "models/gp/fitting/drafts/resize.h"
#include "models/gp/fitting/rounds.h"
#include "models/gp/fitting/search/search.h"
#include "models/gp/fitting/start/start.h"
#include "models/gp/gp.h"
#include "models/gp/objective/objective.h"
#include "models/gp/objective/sizes.h"
#include "models/gp/predict/headings.h"
#include "models/gp/predict/heldout.h"
#include "models/gp/predict/predict.h"
#include "models/gp/predict/row_inference.h"
#include "models/gp/results/derive.h"
#include "models/gp/results/publish.h"
#include "models/gp/simulate.h"
#include "models/gp/summary/summary.h"
#include "models/gp/terms/collapsed/cost.h"

/* The step scales were found by measurement (docs/methods/optimiser.md). */
#define LENGTHSCALE_STEP_SCALE \
    0.1 /* it moves every row at once, so it is stiffer than its formula says */
#define SIGNAL_STEP_SCALE 0.3 /* it trades off against the lengthscales, along a narrow valley */
#define HELD_NOISE_STEP_SCALE 0.003

/* While the embedding unfolds the noise barely moves, and the lengthscales not at all. A falling
 * noise would pin the rows down too soon, and free lengthscales would switch off dimensions that
 * the data need. The columns' own signals do move: were they held alike, many columns of pure noise
 * would take all signals to 0. */
enum { UNFOLDING_STEPS = 30 };

enum { STEPS_BEFORE_REVISING = 10 };

#define NEAR_FACTOR 20.0 /* on a draft's tolerance */

static const recipe RECIPE = {
    .about = &GPLVM_DESCRIPTION,
    .latents = free_latents,
    .unfolding_steps = {.inv_lengthscale = 0,
                        .signal = SIGNAL_STEP_SCALE,
                        .noise = HELD_NOISE_STEP_SCALE},
    .usual_steps = {.inv_lengthscale = LENGTHSCALE_STEP_SCALE,
                    .signal = SIGNAL_STEP_SCALE,
                    .noise = 1,
                    .column_noise = 1,
                    .timescale = 1},
    .steps_before_revising = STEPS_BEFORE_REVISING,
    .tied_latents = tied_latents,
};

static double cost(const settings *values, double rows, double columns) {
    return collapsed_cost_of_fit(rows, columns, values->latent_dims.value, values->inducing.value);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    const size_t asked = job->settings->latent_dims.value,
                 dims = asked ? asked : sizes_dims(job, FIRST_DIMS);
    TRY(assembly_open_fit(job, &RECIPE, dims, sizes_first_points(dims), memory, out, error));
    assembly *gp = out->self;
    out->sizes[0] = gp->dims;
    out->sizes[1] = gp->points;
    summary_add_bytes(gp, out);
    drafts_plan(gp, out);
    const size_t anchors = min_size(MOST_ANCHORS, gp->vector.rows.total);
    out->passing_bytes = fmax(out->passing_bytes, start_gplvm_bytes(gp));
    for (size_t v = 0; v < gp->view_count; v++)
        out->predict_bytes +=
            row_inference_bytes(gp->simd->tile, anchors, gp->dims, gp->points + gp->covariates,
                                gp->views[v].Y.data->columns);
    return STATUS_OK;
}

static review review_unfolding(void *self, double *x, const lbfgs_progress *so_far) {
    return so_far->steps < UNFOLDING_STEPS && !so_far->stalled
               ? rounds_review_terms(self, x, so_far)
               : REVIEW_DONE;
}

/* A draft has two jobs: to settle the size, and to come near. The second takes fewer steps. The
 * other terms have a loose tolerance of their own. */
static review review_fitting(void *self, double *x, const lbfgs_progress *so_far) {
    const assembly *gp = self;
    lbfgs_progress seen = *so_far;
    bool is_near = gp->is_draft && seen.gain < NEAR_FACTOR * seen.least_gain;
    for (size_t v = 0; v < gp->view_count; v++)
        is_near &= gp->views[v].term->kind->has_residuals;
    seen.settled = seen.settled || (is_near && resize_is_beyond_doubt(gp, x));
    return rounds_review(self, x, &seen);
}

static void enter_fitting(void *self, double *x) {
    (void)x;
    *((assembly *)self)->unfolding = 0;
}

static size_t stage_of(const void *self) {
    return *((const assembly *)self)->unfolding == 0;
}

static const model_stage STAGES[] = {
    {"unfolding", NULL, review_unfolding}, {"fitting", enter_fitting, review_fitting}, {0}};

static status publish(void *self, double *x, bundle *out, failure *error) {
    return publish_fit(self, summarise_gplvm, x, out, error);
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return publish_gradient(job, &RECIPE, stored, out, error);
}

static status predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return predict_by_inference(job, &GPLVM_DESCRIPTION, stored, out, error);
}

static status decode(const problem *job, const bundle *stored, bundle *out, failure *error) {
    table points = *problem_table(job, TABLE_LATENTS); /* borrowed */
    TRY(headings_resolve(job, stored, &out->memory, &points, error));
    if (points.missing > 0)
        return REFUSE(error, "%s has missing entries, and a point to decode can have none",
                      points.source);
    return predict_views_at_points(job, &GPLVM_DESCRIPTION, &points, stored, out, error);
}

static status derive(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return derive_from_latents(job, stored, out, error);
}

const model_kind GPLVM = {
    .name = "gplvm",
    .title = "Bayesian GP-LVM",
    .about = &GPLVM_DESCRIPTION,
    .objective_ranks_sizes = true,
    .sizes = {"latent-dims", "inducing"},
    .usual_sizes = {"1-6", "50"},
    .in_use = "active",
    .score = score_by_hidden_entries,
    .cost = cost,
    .open = open_model,
    .close = assembly_close,
    .start = start_gplvm,
    .take_up = assembly_take_up,
    .open_draft = drafts_open,
    .take_over = handover_take,
    .size_needed = resize_dims_needed,
    .resize = resize_from,
    .evaluate = objective_evaluate,
    .raise_jitter = assembly_raise_jitter,
    .stages = STAGES,
    .stage_of = stage_of,
    .propose = search_propose,
    .move_to = search_move_to,
    .publish = publish,
    .differentiate = differentiate,
    .predict = predict,
    .decode = decode,
    .derive = derive,
    .simulate = simulate_gplvm,
};
