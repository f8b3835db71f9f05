/* The Bayesian GP-LVM: free latents under a standard prior (docs/gplvm.md). */
#include "base/numbers.h"
#include "models/gp/gp.h"
#include "models/gp/objective.h"
#include "models/gp/predict/placement.h"
#include "models/gp/predict/predict.h"
#include "models/gp/results/publish.h"
#include "models/gp/results/summary.h"
#include "models/gp/simulate.h"
#include "models/gp/start/start.h"

/* The paces were found by measurement (docs/optimiser.md). */
#define STRETCH_PACE 0.1 /* it moves every row at once, so it is stiffer than its formula says */
#define SIGNAL_PACE 0.3  /* it trades off against the stretch, along a narrow valley */
#define HELD_NOISE_PACE 0.003

/* While the embedding unfolds the noise barely moves, and the stretch not at all. A falling noise
 * would pin the rows down too soon, and a free stretch would switch off dimensions that the data
 * need. */
enum { UNFOLDING_STEPS = 30 };

static const recipe RECIPE = {
    .latents = standard_latents,
    .covariance = rbf_covariance,
    .noise = shared_noise,
    .statistics = dense_statistics,
    .unfolding_pace = {.stretch = 0, .signal = SIGNAL_PACE, .noise = HELD_NOISE_PACE},
    .usual_pace = {.stretch = STRETCH_PACE, .signal = SIGNAL_PACE, .noise = 1},
};

static double cost(const settings *values, double rows, double columns) {
    return assembly_cost(rows, (double)values->inducing.value, (double)values->latent_dims.value,
                         columns);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    TRY(assembly_open_fit(job, &RECIPE, job->settings->latent_dims.value, memory, out, error));
    const assembly *gp = out->self;
    const targets *Y = &gp->views[0].Y;
    const size_t D = Y->data->columns, anchors = min_size(MOST_ANCHORS, Y->data->rows.total);
    out->passing_bytes = fmax(out->passing_bytes, start_gplvm_bytes(gp));
    out->predict_bytes = posterior_bytes(gp->points, D, Y->pattern_count) +
                         placement_bytes(gp->simd->tile, anchors, gp->dims, gp->points, D);
    return STATUS_OK;
}

static review end_unfolding(void *self, double *x, const climb *so_far) {
    assembly *gp = self;
    (void)x;
    if (gp->state.unfolding == 0)
        return so_far->settled ? REVIEW_DONE : REVIEW_CONTINUE;
    if (so_far->steps < UNFOLDING_STEPS && !so_far->stalled)
        return REVIEW_CONTINUE;
    gp->state.unfolding = 0;
    return REVIEW_RESTART;
}

static status publish(void *self, double *x, bundle *out, failure *error) {
    TRY(publish_fit(self, x, out, error));
    summarise_gplvm(self, out);
    return STATUS_OK;
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return publish_gradient(job, &RECIPE, stored, out, error);
}

static status predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return predict_by_placing(job, &RECIPE, stored, out, error);
}

static status decode(const problem *job, const bundle *stored, bundle *out, failure *error) {
    const table *points = job->inputs;
    const size_t Q = bundle_extent(stored, "params/ard", 0);
    if (points->columns != Q)
        return REFUSE(error, "%s has %zu columns, but the model has %zu latent dimensions",
                      points->source, points->columns, Q);
    return predict_at_points(job, &RECIPE, points, stored, out, error);
}

static const model_block BLOCKS[] = {PARAMETER_BLOCKS("Q"),
                                     {"params/latent_mean", "NQ", 0},
                                     {"params/latent_var", "NQ", BLOCK_POSITIVE},
                                     {"posterior/anchors", "AQ", BLOCK_FOR_PREDICT},
                                     {NULL, NULL, 0}};

const model_kind GPLVM = {
    .name = "gplvm",
    .title = "Bayesian GP-LVM",
    .takes_missing = true,
    .objective_ranks_sizes = true,
    .sizes = {"latent-dims", "inducing"},
    .in_use = "active",
    .blocks = BLOCKS,
    .cost = cost,
    .open = open_model,
    .close = assembly_close,
    .start = start_gplvm,
    .evaluate = objective_evaluate,
    .review = end_unfolding,
    .publish = publish,
    .differentiate = differentiate,
    .predict = predict,
    .decode = decode,
    .simulate = simulate_gplvm,
};
