#include "models/linear/start.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/guess.h"
#include "models/linear/score.h"

/* Nats by which a later guess must win: more than rounding, which differs between rank counts. */
#define CLEAR_MARGIN 1

/* All the memory that the start takes beyond the fitter's. */
typedef struct {
    projections along;
    position best;
} starter;

static starter starter_create(const fitter *fit, pool *memory) {
    const capacity most = fit->plan.most;
    return (starter){.along = projections_create(fit, memory),
                     .best = {.most = most,
                              .x = pool_doubles(memory, position_x_length(most), 1),
                              .parametrisation_numbers =
                                  pool_doubles(memory, position_parametrisation_length(most), 1)}};
}

/* Sets `at` from the likelier of two guesses. */
static bool start_at_size(fitter *fit, const starter *self, size_t factors, position at) {
    const guess_rule rules[] = {GUESS_BY_VARIANCE, GUESS_BY_COVARIANCE};
    bool found = false;
    double best = 0;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!guess_network(fit, self->along, factors, rules[i]))
            continue;
        if (!found || fit->likely.of_outputs > best + CLEAR_MARGIN) {
            best = fit->likely.of_outputs;
            found = reparametrise_network(fit, DROP_NOTHING, at);
        }
    }
    return found;
}

/* With few rows, spare factors must go before the first L-BFGS run, which would bend them to mimic
 * hidden input or noise and make them slow to remove. They also bias the guess at sigma^2, so each
 * smaller size gets a start of its own, until even its likelihood is below the best score. */
static void shrink_start(fitter *fit, const starter *self, position at) {
    double best_score = -INFINITY;
    size_t factors = at.most.factors;
    position_copy(at, self->best);
    do {
        score_prune(fit, DROP_FACTOR, at);
        const rating pruned = score_position(fit, at);
        if (pruned.likelihood <= best_score)
            break;
        if (pruned.score > best_score + CLEAR_MARGIN) {
            best_score = pruned.score;
            position_copy(at, self->best);
        }
        /* Next, the size that pruning left or, if none went, a third less. */
        const size_t left = (size_t)*position_parametrisation(at).factors;
        factors = left < factors ? left : 2 * factors / 3;
    } while (factors > 0 && (double)factors >= fit->state.hidden->least &&
             start_at_size(fit, self, factors, at));
    position_copy(self->best, at);
}

static status start_with(fitter *fit, pool *passing, position at, failure *error) {
    const starter self = starter_create(fit, passing);
    TRY(comm_check_pool(fit->data.ranks, passing, error));
    *fit->state.search = (progress){0};
    memset(at.parametrisation_numbers, 0,
           position_parametrisation_length(at.most) * sizeof(double));
    if (!start_at_size(fit, &self, at.most.factors, at))
        return BREAK_DOWN(error, "no start could be found for these data");
    if (fit->plan.ard && fit->plan.few_rows)
        shrink_start(fit, &self, at);
    /* A guess that was given up was passed over, which would make this another start. */
    return problem_gives_up(fit->job) ? FAIL(error, "the start was stopped") : STATUS_OK;
}

/* The verdict assumes less than the fit does, so the search keeps the hidden units that it
 * confirms, and has none if it finds none. Where the inputs are correlated, the fit leaves out part
 * of their noise's covariance. That could pass for more hidden units, and it gets no more than are
 * confirmed. */
static status limit_hidden_units(fitter *fit, failure *error) {
    if (!fit->net.has.input_noise || !fit->plan.ard || fit->job->is_only_scored)
        return STATUS_OK;
    TRY(fitter_find_verdict(fit, error));
    const size_t room = fit->plan.most.hidden;
    const size_t confirmed = min_size(verdict_least_hidden(&fit->verdict), room);
    *fit->state.hidden = (hidden_limits){
        (double)confirmed, (double)(verdict_caps_hidden(&fit->verdict) ? confirmed : room)};
    return STATUS_OK;
}

status linear_start(void *context, double *x, failure *error) {
    TRY(limit_hidden_units(context, error));
    pool passing = {0};
    const status result = start_with(context, &passing, fitter_position(context, x), error);
    pool_free(&passing);
    return result;
}

double linear_start_bytes(const void *context) {
    pool untouched = {0};
    starter_create(context, &untouched);
    const double bytes = untouched.bytes;
    pool_free(&untouched);
    return bytes;
}
