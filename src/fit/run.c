/* A run: the start or the restore, the model's stages step by step, and the results. */
#include "fit/run.h"

#include <inttypes.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "fit/checkpoint.h"
#include "fit/describe.h"
#include "fit/drafts.h"
#include "fit/memory.h"
#include "fit/optimise.h"
#include "fit/search.h"
#include "fit/training_rows.h"
#include "fit/watch.h"

typedef struct {
    problem job; /* the caller's, with the watch's tick and these settings */
    settings values;
    run state;
    watch clock;
    fit_result *result;
} runner;

static bool has_folder(const run *state) {
    return state->job->settings->out[0] != '\0';
}

static evaluation timed_evaluation(void *context, const double *x, double *gradient,
                                   double *preconditioner) {
    run *state = &((runner *)context)->state;
    const double began = machine_seconds();
    const evaluation found = state->kind->evaluate(state->model.self, x, gradient, preconditioner);
    state->time.evaluations += machine_seconds() - began;
    return found;
}

static bool was_abandoned(void *context) {
    const runner *it = context;
    return watch_given_up(&it->clock, it->job.ranks) != STOP_NONE;
}

static status open_run(runner *it, failure *error) {
    run *state = &it->state;
    const comm *ranks = it->job.ranks;
    TRY(memory_open_run(state, error));
    state->solver.function = timed_evaluation;
    state->solver.was_abandoned = was_abandoned;
    state->solver.context = it;
    state->search.is_on = state->kind->propose != NULL;
    double bytes = memory_of_run(state);
    TRY(comm_check_memory(ranks, bytes, "this fit", error));
    TRY(comm_check_pool(ranks, &state->memory, error));
    comm_max(ranks, &bytes, 1);
    log_note(it->job.log, "%s on %d rank%s, %s; about %s of memory a rank", state->kind->title,
             ranks->size, text_plural((size_t)ranks->size), state->model.engine,
             text_bytes(bytes).text);
    return STATUS_OK;
}

static status save(runner *it, bool whole, failure *error) {
    run *state = &it->state;
    const double began = machine_seconds();
    if (!whole)
        log_warning(it->job.log, "no time for a whole checkpoint: writing the parameters alone");
    const status result = checkpoint_write(state, whole, error);
    const double now = machine_seconds();
    schedule_note_write(&it->clock.plan, checkpoint_bytes(state), now - began, now);
    state->time.checkpoints += now - began;
    return result;
}

/* Work that failed because it was given up is an early stop, and no failure. */
static status end_work(runner *it, status outcome) {
    watch_end_work(&it->clock);
    const stop_reason given_up =
        outcome == STATUS_OK ? STOP_NONE : watch_given_up(&it->clock, it->job.ranks);
    if (given_up == STOP_NONE)
        return outcome;
    it->result->reason = given_up;
    return STATUS_OK;
}

static status make_start(run *state, failure *error) {
    TRY(drafts_start(state, error));
    state->has_advanced = true;
    return STATUS_OK;
}

static status take_up(run *state, const checkpoint_origin *origin, failure *error) {
    const problem *job = state->job;
    if (state->kind->take_up)
        state->kind->take_up(state->model.self);
    const int64_t evaluations = state->solver.evaluations;
    if (!optimise_evaluate(state))
        return REFUSE(error, "the checkpoint in %s has no finite objective", job->settings->out);
    state->solver.evaluations = evaluations; /* a repeat of one that was counted */
    checkpoint_compare_origin(state, origin);
    optimise_take_up(state);
    log_note(job->log, "resuming after %" PRId64 " evaluations, at %.2f", state->solver.evaluations,
             state->solver.at_x.reported);
    return STATUS_OK;
}

static status begin(runner *it, failure *error) {
    run *state = &it->state;
    checkpoint_origin origin = {0};
    if (has_folder(state))
        TRY(checkpoint_restore(state, &origin, error));
    watch_begin_work(&it->clock, state, WORK_START);
    TRY(end_work(it, run_is_started(state) ? take_up(state, &origin, error)
                                           : make_start(state, error)));
    schedule_note_step(&it->clock.plan, state->time.evaluations);
    state->time.start = machine_seconds() - state->time.began;
    state->time.evaluations = 0;
    if (it->result->reason == STOP_NONE || state->is_resumed || !has_folder(state))
        return STATUS_OK;
    log_note(it->job.log,
             "The start was cut short. A resume makes it whole, however long it takes.");
    return checkpoint_write_unstarted(state, error);
}

/* Both set `*given_up` unless the work was done. */
static status hand_over(runner *it, size_t smaller, stop_reason *given_up, failure *error) {
    run *state = &it->state;
    bool has_moved = false;
    watch_begin_work(&it->clock, state, WORK_STEP);
    const status outcome = smaller > 0            ? drafts_shrink(state, smaller, error)
                           : search_is_due(state) ? search_go_on(state, &has_moved, error)
                                                  : drafts_hand_over(state, error);
    watch_end_work(&it->clock);
    if (outcome == STATUS_OK)
        return has_moved ? search_evaluate(state, error) : STATUS_OK;
    *given_up = watch_given_up(&it->clock, it->job.ranks);
    return *given_up == STOP_NONE ? outcome : STATUS_OK;
}

static status take_step(runner *it, stop_reason *given_up, failure *error) {
    run *state = &it->state;
    watch_begin_work(&it->clock, state, WORK_STEP);
    const step_outcome outcome = lbfgs_step(&state->solver);
    watch_end_work(&it->clock);
    if (outcome == STEP_ABANDONED) {
        *given_up = watch_given_up(&it->clock, it->job.ranks);
        return STATUS_OK;
    }
    TRY(optimise_review(state, outcome == STEP_TAKEN, error));
    search_review(state);
    return STATUS_OK;
}

/* What has ended here is a draft, or has a search before it. */
static status go_on(runner *it, stop_reason *given_up, failure *error) {
    run *state = &it->state;
    const double began = machine_seconds(), before = state->time.evaluations;
    const size_t smaller = drafts_smaller_size(state);
    const bool hands_over = smaller > 0 || state->ended != STOP_NONE;
    TRY(hands_over ? hand_over(it, smaller, given_up, error) : take_step(it, given_up, error));
    const double seconds = machine_seconds() - began, evaluating = state->time.evaluations - before;
    state->time.steps += hands_over ? evaluating : seconds;
    state->time.handovers += hands_over ? seconds - evaluating : 0;
    schedule_note_step(&it->clock.plan, hands_over ? evaluating : seconds);
    return STATUS_OK;
}

static status optimise_until_stopped(runner *it, failure *error) {
    run *state = &it->state;
    stop_reason given_up = STOP_NONE;
    while (it->result->reason == STOP_NONE) {
        it->clock.plan.saving = state->model.saving;
        it->clock.plan.result_bytes = drafts_whole(state)->result_bytes;
        const decision next = watch_decide(&it->clock, state, optimise_gain(state), given_up);
        it->result->reason = next.stop;
        if (next.checkpoint && !state->is_saved && has_folder(state))
            TRY(save(it, next.whole, error)); /* a signal may come meanwhile: ask again */
        else if (next.stop == STOP_NONE)
            TRY(go_on(it, &given_up, error));
    }
    return STATUS_OK;
}

static status make_results(runner *it, failure *error) {
    run *state = &it->state;
    const problem *job = &it->job;
    bundle *out = &it->result->model;
    search_leave(state);
    TRY(drafts_leave(state, error));
    TRY(state->kind->publish(state->model.self, state->solver.x, out, error));
    run_describe(state, it->result->reason, out);
    if (!has_folder(state))
        return comm_check_pool(job->ranks, &out->memory, error);
    TRY(folder_check_all(job->ranks, state->hold, error));
    return training_rows_write_apart(job, (store_watch){job->tick, job->tick_context}, out, error);
}

static status conclude(runner *it, failure *error) {
    fit_result *result = it->result;
    if (result->reason == STOP_TERMINATED)
        return STATUS_OK;
    if (watch_has_time_for_results(&it->clock, &it->state)) {
        watch_begin_work(&it->clock, &it->state, WORK_RESULTS);
        const status outcome = make_results(it, error);
        TRY(end_work(it, outcome));
        if (outcome == STATUS_OK)
            return STATUS_OK;
        bundle_free(&result->model);
    } else if (!stopped_early(result->reason)) {
        result->reason = STOP_MAX_TIME;
    }
    log_note(it->job.log, "There was no time to write " MODEL_FILE " for this checkpoint.");
    return STATUS_OK;
}

static status run_through(runner *it, failure *error) {
    TRY(open_run(it, error));
    TRY(begin(it, error));
    if (it->result->reason != STOP_NONE)
        return STATUS_OK;
    TRY(optimise_until_stopped(it, error));
    return conclude(it, error);
}

status run_once(const problem *job, run_context around, const monitor *watcher, fit_result *result,
                failure *error) {
    runner it = {
        .job = *job,
        .values = *job->settings,
        .state = {.job = &it.job,
                  .values = &it.values,
                  .data_print = around.data_print,
                  .hold = around.hold,
                  .has_rival_starts = around.has_rival_starts,
                  .bit_exact = 1,
                  .time = {.began = machine_seconds(), .collectives_before = comm_seconds()}},
        .clock = {.watcher = watcher, .values = job->settings},
        .result = result};
    it.job.settings = &it.values;
    it.job.tick = watch_tick;
    it.job.tick_context = &it.clock;
    const status outcome = run_through(&it, error);
    memory_close_run(&it.state);
    return outcome;
}
