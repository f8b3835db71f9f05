/* The loop: step, review, poll, checkpoint. */
#include "fit/run.h"

#include <inttypes.h>
#include <string.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "fit/checkpoint.h"
#include "fit/schedule.h"
#include "io/files.h"

status trace_reserve(trace *steps, size_t count, failure *error) {
    if (count <= steps->capacity)
        return STATUS_OK;
    trace grown = {.count = steps->count, .capacity = max_size(count, 2 * steps->capacity + 1024)};
    grown.evaluations = pool_doubles(&grown.memory, grown.capacity, 1);
    grown.objective = pool_doubles(&grown.memory, grown.capacity, 1);
    const status result = pool_check(&grown.memory, error);
    if (result != STATUS_OK) {
        pool_free(&grown.memory);
        return result;
    }
    for (size_t i = 0; i < steps->count; i++) {
        grown.evaluations[i] = steps->evaluations[i];
        grown.objective[i] = steps->objective[i];
    }
    pool_free(&steps->memory);
    *steps = grown;
    return STATUS_OK;
}

static status extend_trace(run *state, failure *error) {
    trace *steps = &state->trace;
    if (steps->count == steps->capacity)
        TRY(comm_agree(state->job->ranks, trace_reserve(steps, steps->count + 1, error), error));
    steps->evaluations[steps->count] = (double)state->solver.evaluations;
    steps->objective[steps->count++] = state->solver.at_x.reported;
    return STATUS_OK;
}

static evaluation timed_evaluation(void *context, const double *x, double *gradient,
                                   double *reach) {
    run *state = context;
    const double began = machine_seconds();
    const evaluation result = state->kind->evaluate(state->model.self, x, gradient, reach);
    state->time.evaluations += machine_seconds() - began;
    return result;
}

static bool has_folder(const run *state) {
    return state->job->settings->out[0] != '\0';
}

static status open_run(run *state, failure *error) {
    const problem *job = state->job;
    TRY(model_find(job->settings->model, &state->kind, error));
    TRY(state->kind->open(job, &state->memory, &state->model, error));
    const model *bound = &state->model;
    const lbfgs_shape shape = {bound->shared, bound->per_row * job->data->rows.count,
                               bound->calibrated};
    state->solver = lbfgs_create(job->ranks, shape, job->settings->history, timed_evaluation, state,
                                 &state->memory);
    double bytes = state->memory.bytes + bound->passing_bytes + job->data->memory.bytes +
                   (job->inputs ? job->inputs->memory.bytes : 0);
    TRY(comm_check_memory(job->ranks, bytes, "this fit", error));
    TRY(comm_check_pool(job->ranks, &state->memory, error));
    comm_max(job->ranks, &bytes, 1);
    log_note(job->log, "%s on %d rank%s, %s; about %s of memory a rank", state->kind->title,
             job->ranks->size, text_plural((size_t)job->ranks->size), bound->engine,
             text_bytes(bytes).text);
    return STATUS_OK;
}

static double *recent_value(run *state, int64_t steps_back) {
    return &state->recent[(state->phase_steps - steps_back) % (GAIN_WINDOW + 1)];
}

static double recent_gain(run *state) {
    if (state->phase_steps < GAIN_WINDOW)
        return INFINITY;
    return (*recent_value(state, 0) - *recent_value(state, GAIN_WINDOW)) / GAIN_WINDOW;
}

static status begin_phase(run *state, failure *error) {
    lbfgs_forget(&state->solver);
    if (!lbfgs_evaluate(&state->solver))
        return FAIL(error, "the objective is not finite where the climb should begin");
    state->phase_steps = 0;
    *recent_value(state, 0) = state->solver.at_x.value;
    return STATUS_OK;
}

static status begin(run *state, failure *error) {
    const problem *job = state->job;
    bool resumed = false;
    if (has_folder(state))
        TRY(checkpoint_restore(state, &resumed, error));
    if (!resumed) {
        TRY(state->kind->start(state->model.self, state->solver.x, error));
        TRY(begin_phase(state, error));
        return extend_trace(state, error);
    }
    if (!lbfgs_evaluate(&state->solver))
        return REFUSE(error, "the checkpoint in %s has no finite objective", job->settings->out);
    state->solver.evaluations--; /* a repeat of one that was counted */
    if (job->settings->tolerance < state->ended_tolerance)
        state->ended = STOP_NONE;
    log_note(job->log, "resuming after %" PRId64 " evaluations, at %.2f", state->solver.evaluations,
             state->solver.at_x.reported);
    return STATUS_OK;
}

static status take_step(run *state, failure *error) {
    const double tolerance = state->job->settings->tolerance,
                 enough = tolerance * state->model.cells;
    const bool moved = lbfgs_step(&state->solver);
    state->has_stepped = true;
    state->is_saved = false;
    state->phase_steps += moved;
    *recent_value(state, 0) = state->solver.at_x.value;
    const double gain = recent_gain(state);
    const climb so_far = {.steps = state->phase_steps,
                          .at_x = state->solver.at_x,
                          .gain = gain,
                          .stalled = !moved,
                          .settled =
                              tolerance > 0 &&
                              (gain < enough || (!moved && fabs(state->solver.promised) < enough))};
    const review verdict = state->kind->review
                               ? state->kind->review(state->model.self, state->solver.x, &so_far)
                           : so_far.settled ? REVIEW_DONE
                                            : REVIEW_CONTINUE;
    if (verdict == REVIEW_RESTART) {
        TRY(begin_phase(state, error));
    } else if (verdict == REVIEW_DONE || !moved) {
        state->ended = moved || so_far.settled ? STOP_CONVERGED : STOP_STALLED;
        state->ended_tolerance = tolerance;
    }
    return extend_trace(state, error);
}

static stop_reason reason_to_end(const run *state) {
    if (state->ended != STOP_NONE)
        return (stop_reason)state->ended;
    return (size_t)state->solver.evaluations >= state->job->settings->max_evals ? STOP_MAX_EVALS
                                                                                : STOP_NONE;
}

/* What to do between steps. The root's clock and any rank's signal decide for all. */
typedef struct {
    stop_reason stop;
    bool checkpoint, whole;
} decision;

static decision decide(run *state, const monitor *watcher, const schedule *plan) {
    const settings *values = state->job->settings;
    const progress now = {state->solver.evaluations, state->solver.at_x.reported,
                          recent_gain(state)};
    enum { STOP, CHECKPOINT, SHORT_OF_GRACE, VOTES };
    double votes[VOTES] = {watcher->poll ? watcher->poll(watcher->context, &now) : STOP_NONE};
    if (comm_is_root(state->job->ranks)) {
        const double clock = machine_seconds(), bytes = checkpoint_bytes(state);
        if (schedule_out_of_time(plan, values, bytes, clock - watcher->began))
            votes[STOP] = fmax(votes[STOP], STOP_MAX_TIME);
        votes[CHECKPOINT] = schedule_checkpoint_due(plan, values, bytes, clock);
        votes[SHORT_OF_GRACE] = !schedule_whole_fits_grace(plan, values, bytes);
    }
    comm_max(state->job->ranks, votes, VOTES);
    if (votes[STOP] == STOP_TERMINATED)
        return (decision){STOP_TERMINATED, .checkpoint = true, .whole = votes[SHORT_OF_GRACE] == 0};
    /* Any other stop waits for one step, or a job that requeues itself might never get on. */
    stop_reason stop = reason_to_end(state);
    if (stop == STOP_NONE && state->has_stepped)
        stop = (stop_reason)votes[STOP];
    return (decision){stop, .checkpoint = stop || votes[CHECKPOINT] > 0, .whole = true};
}

static status save(run *state, bool whole, schedule *plan, failure *error) {
    const double began = machine_seconds();
    if (!whole)
        log_warning(state->job->log,
                    "no time for a whole checkpoint: writing the parameters alone");
    const status result = checkpoint_write(state, whole, error);
    const double now = machine_seconds();
    schedule_note_write(plan, checkpoint_bytes(state), now - began, now);
    state->time.checkpoints += now - began;
    state->write_failed = result != STATUS_OK;
    return result;
}

static status climb_until_stopped(run *state, const monitor *watcher, stop_reason *reason,
                                  failure *error) {
    schedule plan = {0};
    for (*reason = STOP_NONE; *reason == STOP_NONE;) {
        const decision next = decide(state, watcher, &plan);
        *reason = next.stop;
        if (next.checkpoint && !state->is_saved && has_folder(state)) {
            TRY(save(state, next.whole, &plan, error)); /* a signal may come meanwhile: ask again */
        } else if (next.stop == STOP_NONE) {
            const double began = machine_seconds();
            TRY(take_step(state, error));
            const double seconds = machine_seconds() - began;
            state->time.steps += seconds;
            schedule_note_step(&plan, seconds);
        }
    }
    return STATUS_OK;
}

static status run_through(run *state, const monitor *watcher, fit_result *result, failure *error) {
    const problem *job = state->job;
    TRY(open_run(state, error));
    TRY(begin(state, error));
    state->time.start = machine_seconds() - state->time.began;
    state->time.evaluations = 0;
    TRY(climb_until_stopped(state, watcher, &result->reason, error));
    if (result->reason == STOP_TERMINATED)
        return STATUS_OK;
    TRY(state->kind->publish(state->model.self, state->solver.x, &result->model, error));
    run_describe(state, result->reason, &result->model);
    if (!has_folder(state))
        return comm_check_pool(job->ranks, &result->model.memory, error);
    const status written = store_write(job->ranks, path_join(job->settings->out, MODEL_FILE).text,
                                       NULL, &result->model, error);
    state->write_failed = written != STATUS_OK;
    return written;
}

status run_once(const problem *job, const fingerprint *data_print, const monitor *watcher,
                fit_result *result, bool *write_failed, failure *error) {
    run state = {.job = job,
                 .data_print = data_print,
                 .bit_exact = 1,
                 .time = {.began = machine_seconds(), .collectives_before = comm_seconds()}};
    const status outcome = run_through(&state, watcher, result, error);
    *write_failed = state.write_failed;
    if (state.model.self && state.kind->close)
        state.kind->close(state.model.self);
    pool_free(&state.trace.memory);
    pool_free(&state.memory);
    return outcome;
}
