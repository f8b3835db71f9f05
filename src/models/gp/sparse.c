/* Sparse GP regression (Titsias 2009): the same ELBO with known latents, the inputs
 * (docs/methods/gplvm.md). */
#include "models/gp/fitting/drafts/drafts.h"
#include "models/gp/fitting/drafts/handover.h"
#include "models/gp/fitting/rounds.h"
#include "models/gp/fitting/search/search.h"
#include "models/gp/fitting/settle.h"
#include "models/gp/fitting/start/start.h"
#include "models/gp/gp.h"
#include "models/gp/objective/objective.h"
#include "models/gp/objective/sizes.h"
#include "models/gp/predict/heldout.h"
#include "models/gp/predict/predict.h"
#include "models/gp/results/publish.h"
#include "models/gp/simulate.h"
#include "models/gp/summary/summary.h"
#include "models/gp/terms/collapsed/cost.h"

/* The functions need time to reach a narrow peak, which would otherwise be taken for an outlier. */
enum { STEPS_BEFORE_REVISING = 40 };

static const recipe RECIPE = {
    .about = &SPARSE_GP_DESCRIPTION,
    .latents = known_latents,
    .usual_steps = {.inv_lengthscale = 1, .signal = 1, .noise = 1, .column_noise = 1},
    .steps_before_revising = STEPS_BEFORE_REVISING,
    .tied_latents = known_latents,
};

static double cost(const settings *values, double rows, double columns) {
    return collapsed_cost_of_fit(rows, columns, 0, values->inducing.value);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    TRY(assembly_open_fit(job, &RECIPE, problem_inputs(job)->columns, FIRST_POINTS, memory, out,
                          error));
    out->sizes[0] = ((const assembly *)out->self)->points;
    summary_add_bytes(out->self, out);
    out->passing_bytes = fmax(out->passing_bytes, settle_bytes(out->self));
    drafts_plan(out->self, out);
    return STATUS_OK;
}

static status publish(void *self, double *x, bundle *out, failure *error) {
    return publish_fit(self, summarise_sparse_gp, x, out, error);
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return publish_gradient(job, &RECIPE, stored, out, error);
}

static status predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return predict_at_inputs(job, &SPARSE_GP_DESCRIPTION, stored, out, error);
}

const model_kind SPARSE_GP = {
    .name = "sparse-gp",
    .title = "Sparse GP regression",
    .about = &SPARSE_GP_DESCRIPTION,
    .objective_ranks_sizes = true,
    .sizes = {"inducing"},
    .usual_sizes = {"10,20,40,80"},
    .score = score_by_entries,
    .cost = cost,
    .open = open_model,
    .close = assembly_close,
    .start = start_sparse_gp,
    .take_up = assembly_take_up,
    .open_draft = drafts_open,
    .take_over = handover_take,
    .evaluate = objective_evaluate,
    .raise_jitter = assembly_raise_jitter,
    .stages = (const model_stage[]){{"fitting", NULL, rounds_review}, {0}},
    .propose = search_propose,
    .move_to = search_move_to,
    .publish = publish,
    .differentiate = differentiate,
    .predict = predict,
    .simulate = simulate_sparse_gp,
};
