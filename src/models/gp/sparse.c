/* Sparse GP regression: the same bound with known latents, the inputs (docs/sparse-gp.md). */
#include "models/gp/gp.h"
#include "models/gp/objective.h"
#include "models/gp/predict/posterior.h"
#include "models/gp/predict/predict.h"
#include "models/gp/results/publish.h"
#include "models/gp/results/sensitivity.h"
#include "models/gp/results/summary.h"
#include "models/gp/simulate.h"
#include "models/gp/start/start.h"
#include "models/heldout.h"

static const recipe RECIPE = {
    .latents = known_latents,
    .covariance = rbf_covariance,
    .noise = shared_noise,
    .statistics = dense_statistics,
    .usual_pace = {.stretch = 1, .signal = 1, .noise = 1},
};

static double cost(const settings *values, double rows, double columns) {
    return assembly_cost(rows, (double)values->inducing.value, 0, columns);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    TRY(assembly_open_fit(job, &RECIPE, problem_inputs(job)->columns, memory, out, error));
    const assembly *gp = out->self;
    const targets *Y = &gp->views[0].Y;
    out->predict_bytes = posterior_bytes(gp->points, Y->data->columns, Y->pattern_count);
    out->passing_bytes += out->predict_bytes; /* for the sensitivities */
    return STATUS_OK;
}

static status publish(void *self, double *x, bundle *out, failure *error) {
    TRY(publish_fit(self, x, out, error));
    TRY(sensitivity_put(self, out, error));
    summarise_sparse_gp(self, out);
    return STATUS_OK;
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return publish_gradient(job, &RECIPE, stored, out, error);
}

static status predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return predict_at_points(job, &RECIPE, problem_inputs(job), stored, out, error);
}

const model_kind SPARSE_GP = {
    .name = "sparse-gp",
    .title = "Sparse GP regression",
    .about = &SPARSE_GP_DESCRIPTION,
    .objective_ranks_sizes = true,
    .sizes = {"inducing"},
    .usual_sizes = "10,20,40,80",
    .score = score_by_density,
    .cost = cost,
    .open = open_model,
    .close = assembly_close,
    .start = start_sparse_gp,
    .evaluate = objective_evaluate,
    .stages = (const model_stage[]){{.name = "fitting"}, {0}},
    .publish = publish,
    .differentiate = differentiate,
    .predict = predict,
    .simulate = simulate_sparse_gp,
};
