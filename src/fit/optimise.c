#include "fit/optimise.h"

#include "base/numbers.h"

#define BEYOND_ROUNDING 1e-3 /* nats an entry */
#define DRAFT_TOLERANCE 1e-6

/* The drafts have converged by the usual test. If the steps on all rows then soon gain little, what
 * is left is the last sample's chance error, and a short, loose test ends the fit. If they first
 * gain much, the samples have missed something, and the usual test holds
 * (docs/methods/shortcuts.md). The very first step only settles the rows. Both factors are on the
 * tolerance. */
#define CONFIRMING_FACTOR 100
#define REJECTING_FACTOR 1500
enum { CONFIRMING_STEPS = 2 };

static status extend_trace(run *state, failure *error) {
    trace *steps = &state->trace;
    if (steps->count == steps->capacity)
        TRY(comm_agree(state->job->ranks, trace_reserve(steps, steps->count + 1, error), error));
    steps->evaluations[steps->count] = (double)state->solver.evaluations;
    steps->objective[steps->count++] = state->solver.at_x.reported;
    return STATUS_OK;
}

static size_t recent_slot(const run *state, int64_t steps_back) {
    return (size_t)((state->lbfgs_run_steps - steps_back) % (GAIN_WINDOW + 1));
}

static double gain_over(const run *state, int64_t steps) {
    if (state->lbfgs_run_steps < steps)
        return INFINITY;
    return (state->recent[recent_slot(state, 0)] - state->recent[recent_slot(state, steps)]) /
           (double)steps;
}

static bool is_confirmed(const run *state) {
    return state->drafts.standing == DRAFTS_CONFIRMED;
}

double optimise_gain(const run *state) {
    return gain_over(state, is_confirmed(state) ? 1 : GAIN_WINDOW);
}

/* Nats a step. A draft must end, whatever the user's tolerance. */
static double least_gain(const run *state) {
    const double tolerance = state->job->settings->tolerance;
    return state->model.entries * (run_is_in_draft(state) ? fmax(tolerance, DRAFT_TOLERANCE)
                                   : is_confirmed(state)  ? CONFIRMING_FACTOR * tolerance
                                                          : tolerance);
}

/* A last draft on all rows has missed none. */
static void assess_drafts(run *state) {
    drafting *all = &state->drafts;
    if (all->count == 0 || run_is_in_draft(state) || all->standing != DRAFTS_UNTESTED)
        return;
    if (all->plan[all->count - 1].rows == (int64_t)state->model.rows.total) {
        all->standing = DRAFTS_CONFIRMED;
        return;
    }
    const size_t settling = (size_t)all->ends[all->count - 1] + 1;
    if (state->trace.count < settling + CONFIRMING_STEPS)
        return;
    const double gained = state->solver.at_x.reported - state->trace.objective[settling];
    if (gained > REJECTING_FACTOR * least_gain(state))
        all->standing = DRAFTS_REJECTED;
    else if (gain_over(state, 1) < CONFIRMING_FACTOR * least_gain(state))
        all->standing = DRAFTS_CONFIRMED;
}

bool optimise_evaluate(run *state) {
    for (int raises = 0; !lbfgs_evaluate(&state->solver); raises++) {
        if (!state->kind->raise_jitter || raises == MOST_JITTER_RAISES ||
            problem_gives_up(state->job))
            return false;
        log_note(state->job->log,
                 "rounding leaves the objective no value, so the jitter is raised");
        state->kind->raise_jitter(state->model.self);
    }
    return true;
}

static status begin_lbfgs_run(run *state, failure *error) {
    lbfgs_forget(&state->solver);
    if (!optimise_evaluate(state))
        return BREAK_DOWN(error, "the objective is not finite where the optimiser should begin");
    state->lbfgs_run_steps = 0;
    state->recent[0] = state->solver.at_x.value;
    return STATUS_OK;
}

/* The jump in the value is no gain, so the recent values jump with it. */
static status adjust_lbfgs_run(run *state, failure *error) {
    const double before = state->solver.at_x.value;
    if (!optimise_evaluate(state))
        return BREAK_DOWN(error, "the objective is not finite where the optimiser should go on");
    for (size_t i = 0; i < COUNT_OF(state->recent); i++)
        state->recent[i] += state->solver.at_x.value - before;
    return STATUS_OK;
}

status optimise_begin(run *state, failure *error) {
    TRY(begin_lbfgs_run(state, error));
    return extend_trace(state, error);
}

void optimise_take_up(run *state) {
    const double before = state->trace.objective[state->trace.count - 1];
    const bool is_changed =
        fabs(state->solver.at_x.reported - before) > BEYOND_ROUNDING * state->model.entries;
    if (is_changed) {
        lbfgs_forget(&state->solver);
        state->lbfgs_run_steps = 0;
        state->recent[0] = state->solver.at_x.value;
    }
    if (is_changed ||
        (!run_is_in_draft(state) && state->job->settings->tolerance < state->ended_tolerance)) {
        state->ended = STOP_NONE;
        state->drafts.standing = run_is_in_draft(state) ? DRAFTS_UNTESTED : DRAFTS_REJECTED;
    }
}

const model_stage *optimise_stage(const run *state) {
    const model_kind *kind = state->kind;
    return kind->stages + (kind->stage_of ? kind->stage_of(state->model.self) : 0);
}

/* REVIEW_DONE only after the last stage. */
static review review_stage(run *state, const lbfgs_progress *so_far) {
    const model_stage *stage = optimise_stage(state), *next = stage + 1;
    const review verdict = stage->review ? stage->review(state->model.self, state->solver.x, so_far)
                           : so_far->settled ? REVIEW_DONE
                                             : REVIEW_CONTINUE;
    if (verdict != REVIEW_DONE || !next->name)
        return verdict;
    next->enter(state->model.self, state->solver.x);
    return REVIEW_RESTART;
}

status optimise_review(run *state, bool moved, failure *error) {
    state->has_stepped = state->has_advanced = true;
    state->is_saved = false;
    state->lbfgs_run_steps += moved;
    state->recent[recent_slot(state, 0)] = state->solver.at_x.value;
    assess_drafts(state);
    const double gain = optimise_gain(state), enough = least_gain(state);
    status outcome = STATUS_OK;
    const lbfgs_progress so_far = {
        .outcome = &outcome,
        .error = error,
        .steps = state->lbfgs_run_steps,
        .at_x = state->solver.at_x,
        .gain = gain,
        .least_gain = enough,
        .stalled = !moved,
        .settled =
            enough > 0 && (gain < enough || (!moved && fabs(state->solver.promised) < enough))};
    const review verdict = review_stage(state, &so_far);
    TRY(outcome);
    if (verdict == REVIEW_RESTART) {
        TRY(begin_lbfgs_run(state, error));
    } else if (verdict == REVIEW_ADJUSTED) {
        TRY(adjust_lbfgs_run(state, error));
    } else if (verdict == REVIEW_DONE || !moved) {
        state->ended = moved || so_far.settled ? STOP_CONVERGED : STOP_STALLED;
        state->ended_tolerance = state->job->settings->tolerance;
    }
    return extend_trace(state, error);
}
