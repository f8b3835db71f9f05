/* The two kinds of linear model. */
#include "models/linear/linear.h"

#include "base/numbers.h"
#include "models/heldout.h"
#include "models/linear/descriptions.h"
#include "models/linear/differentiate.h"
#include "models/linear/objective.h"
#include "models/linear/predict.h"
#include "models/linear/publish.h"
#include "models/linear/search.h"
#include "models/linear/simulate.h"
#include "models/linear/start.h"
#include "models/linear/validation.h"

enum { USUAL_EVALUATIONS = 60, USUAL_EVALUATIONS_WITH_ARD = 300 };

/* In operations: the QR factorisation of [n, 2m] takes 2 n (2m)^2, and an evaluation is six
 * products of 2 m K a row. */
static double cost(const settings *values, double rows, double columns) {
    const double evaluations = values->ard ? USUAL_EVALUATIONS_WITH_ARD : USUAL_EVALUATIONS;
    const double factors = fmin((double)values->factors.value, columns);
    const double reduction = recordings_reducible(rows, columns) ? 8 * rows * square(columns) : 0;
    return reduction + evaluations * 12 * fmin(rows, 2 * columns) * columns * factors;
}

/* The reduction of the rows, the start and `publish` each free their memory before the next. */
static status open_either(const problem *job, bool is_rival, pool *memory, model *out,
                          failure *error) {
    TRY(fitter_open(job, is_rival, memory, out, error));
    const fitter *fit = out->self;
    out->result_bytes = linear_publish_bytes(fit);
    out->predict_bytes = linear_predict_bytes((network){.units = fit->data.units,
                                                        .factors = fit->plan.asked_factors,
                                                        .hidden = fit->plan.asked_hidden,
                                                        .has = fit->net.has,
                                                        .components = fit->net.components});
    out->passing_bytes =
        fmax(fit->data.passing_bytes,
             fmax(linear_start_bytes(fit),
                  out->result_bytes + fmax(verdict_bytes(job), validation_bytes(fit))));
    return STATUS_OK;
}

static status open_linear(const problem *job, pool *memory, model *out, failure *error) {
    return open_either(job, false, memory, out, error);
}

static status open_offset(const problem *job, pool *memory, model *out, failure *error) {
    return open_either(job, true, memory, out, error);
}

#define SHARED_BY_BOTH_KINDS                                                                       \
    .sizes = {"hidden", "factors"}, .usual_sizes = {"0-4,6,8"}, .score = score_by_density,         \
    .cost = cost, .start = linear_start, .evaluate = linear_evaluate, .stages = LINEAR_STAGES,     \
    .stage_of = linear_stage_of, .publish = linear_publish, .differentiate = linear_differentiate, \
    .predict = linear_predict, .simulate = linear_simulate, .gives_verdict = true

const model_kind LINEAR_OFFSET = {.name = "linear-offset",
                                  .title =
                                      "linear network with an offset and a noise for each unit",
                                  .about = &LINEAR_OFFSET_DESCRIPTION,
                                  .open = open_offset,
                                  SHARED_BY_BOTH_KINDS};

const model_kind LINEAR = {
    .name = "linear",
    .title = "linear network with hidden units",
    .about = &LINEAR_DESCRIPTION,
    .open = open_linear,
    .rivals = {{&LINEAR, "no hidden units"},
               {&LINEAR_OFFSET, "no hidden units, but an offset and a noise for each unit"}},
    SHARED_BY_BOTH_KINDS};
