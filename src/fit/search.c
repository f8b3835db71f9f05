#include "fit/search.h"

#include <string.h>

#include "base/numbers.h"
#include "fit/drafts.h"
#include "fit/memory.h"
#include "fit/optimise.h"

/* A trial is given up when so many more steps, each as good as the last few, would leave it over so
 * many nats behind. One round of the noise floors can make up as much. */
#define HORIZON 100.0
#define NEAR_TIE 10.0
enum { LEAST_STEPS = 20 }; /* in the last stage */

static size_t vector_length(const run *state) {
    return state->solver.shape.shared + state->solver.shape.local;
}

static size_t row_state_length(const run *state) {
    return state->model.row_state ? state->model.rows.count * state->model.row_state_length : 0;
}

status search_make_room(run *state, failure *error) {
    incumbent *best = &state->search.best;
    pool_free(&best->memory);
    if (!best->exists)
        return STATUS_OK;
    best->x = pool_doubles(&best->memory, vector_length(state), 1);
    best->state = pool_doubles(&best->memory, state->model.state_length, 1);
    best->row_state = pool_doubles(&best->memory, row_state_length(state), 1);
    return comm_check_pool(state->job->ranks, &best->memory, error);
}

static void forget_incumbent(run *state) {
    pool_free(&state->search.best.memory);
    state->search.best = (incumbent){0};
}

static void copy(double *to, const double *from, size_t count) {
    if (count > 0)
        memcpy(to, from, count * sizeof *to);
}

static status keep_incumbent(run *state, failure *error) {
    incumbent *best = &state->search.best;
    *best = (incumbent){.exists = 1,
                        .steps = (int64_t)state->trace.count,
                        .ended = state->ended,
                        .standing = state->drafts.standing,
                        .value = state->solver.at_x.value};
    TRY(search_make_room(state, error));
    copy(best->x, state->solver.x, vector_length(state));
    copy(best->state, state->model.state, state->model.state_length);
    copy(best->row_state, state->model.row_state, row_state_length(state));
    return STATUS_OK;
}

/* The trace keeps no step of a trial that lost. */
static void restore_incumbent(run *state) {
    const incumbent *best = &state->search.best;
    copy(state->solver.x, best->x, vector_length(state));
    copy(state->model.state, best->state, state->model.state_length);
    copy(state->model.row_state, best->row_state, row_state_length(state));
    state->kind->take_up(state->model.self);
    state->trace.count = (size_t)best->steps;
    state->ended = best->ended;
    state->drafts.standing = best->standing;
}

static bool trial_is_ahead(const run *state) {
    return state->solver.at_x.value > state->search.best.value;
}

void search_leave(run *state) {
    if (state->search.best.exists && !trial_is_ahead(state))
        restore_incumbent(state);
}

void search_review(run *state) {
    const incumbent *best = &state->search.best;
    state->search.is_done = 0;
    if (best->exists && !optimise_stage(state)[1].name && state->lbfgs_run_steps >= LEAST_STEPS &&
        !trial_is_ahead(state) &&
        state->solver.at_x.value + HORIZON * optimise_gain(state) < best->value - NEAR_TIE)
        state->ended = STOP_STALLED;
}

static void set_sizes(run *state) {
    for (size_t i = 0; i < COUNT_OF(state->kind->sizes) && state->kind->sizes[i]; i++) {
        size_choice *size = settings_sizes(state->values, state->kind->sizes[i]);
        if (size->is_auto)
            size->value = (size_t)state->search.sizes[i];
    }
}

/* Opens the model anew in `state`. What was open is the caller's to close. */
static status open_at_sizes(run *state, failure *error) {
    const lbfgs before = state->solver;
    state->memory = (pool){0};
    state->model = (model){0};
    state->drafts = (drafting){0};
    set_sizes(state);
    TRY(memory_open_run(state, error));
    state->solver.function = before.function;
    state->solver.was_abandoned = before.was_abandoned;
    state->solver.context = before.context;
    state->solver.evaluations = before.evaluations;
    TRY(comm_check_memory(state->job->ranks, memory_of_run(state), "this fit", error));
    return comm_check_pool(state->job->ranks, &state->memory, error);
}

status search_reopen(run *state, failure *error) {
    bool differs = false;
    for (size_t i = 0; i < COUNT_OF(state->kind->sizes) && state->kind->sizes[i]; i++) {
        const size_choice *size = settings_sizes(state->values, state->kind->sizes[i]);
        differs |= size->is_auto && size->value != (size_t)state->search.sizes[i];
    }
    if (!differs)
        return STATUS_OK;
    const drafting plan = state->drafts;
    memory_close_model(state);
    const status result = open_at_sizes(state, error);
    state->drafts = plan;
    return result;
}

/* An alternative whose own arithmetic fails has lost. */
static bool has_broken_down(const run *state, status result, const failure *error) {
    return result != STATUS_OK && error->is_breakdown && !problem_gives_up(state->job);
}

/* A fit that has no memory to grow ends as it is, and its summary says what it lacks. */
static status grow(run *state, const size_t sizes[2], failure *error) {
    run before = *state;
    state->search = (searching){.is_on = 1, .sizes = {(int64_t)sizes[0], (int64_t)sizes[1]}};
    const bool has_room = open_at_sizes(state, error) == STATUS_OK;
    state->trace.count = 0;
    const status result = has_room ? drafts_start(state, error) : STATUS_OK;
    if (has_room && result == STATUS_OK) {
        memory_close_model(&before);
        state->ended = STOP_NONE;
        return STATUS_OK;
    }
    memory_close_model(state);
    *state = before;
    set_sizes(state);
    state->search.is_done = !has_room || has_broken_down(state, result, error);
    return state->search.is_done ? STATUS_OK : result;
}

static bool is_point(const alternative *next) {
    return next->kind == PROPOSE_POINT || next->kind == PROPOSE_NEARBY;
}

static status move_to(run *state, const alternative *next, failure *error) {
    TRY(keep_incumbent(state, error));
    const status result = state->kind->move_to(state->model.self, state->solver.x, next, error);
    if (result != STATUS_OK)
        restore_incumbent(state);
    return result;
}

/* The notes stand only if all went well. */
static status ask_model(run *state, alternative *next, failure *error) {
    searching notes = state->search;
    TRY(state->kind->propose(state->model.self, state->solver.x, notes.tried, next, error));
    if (is_point(next))
        TRY(move_to(state, next, error));
    memcpy(state->search.tried, notes.tried, sizeof notes.tried);
    return STATUS_OK;
}

static status propose(run *state, bool *has_moved, failure *error) {
    alternative next = {PROPOSE_NOTHING, {0}};
    const status result = ask_model(state, &next, error);
    *has_moved = result == STATUS_OK && is_point(&next);
    if (*has_moved) {
        state->kind->take_up(state->model.self);
        state->ended = STOP_NONE;
        if (next.kind == PROPOSE_POINT && !run_is_in_draft(state))
            state->drafts.standing = DRAFTS_REJECTED;
        return STATUS_OK;
    }
    forget_incumbent(state);
    const bool has_lost = has_broken_down(state, result, error);
    TRY(has_lost ? STATUS_OK : result);
    state->search.is_done = has_lost || next.kind == PROPOSE_NOTHING;
    return state->search.is_done ? STATUS_OK : grow(state, next.sizes, error);
}

status search_go_on(run *state, bool *has_moved, failure *error) {
    if (state->search.best.exists) {
        *has_moved = !trial_is_ahead(state);
        search_leave(state);
        forget_incumbent(state);
    } else {
        TRY(propose(state, has_moved, error));
    }
    state->has_stepped = state->has_advanced = true;
    state->is_saved = false;
    return STATUS_OK;
}

/* A trial at whose start no jitter makes the objective finite has lost. */
status search_evaluate(run *state, failure *error) {
    const status result = optimise_begin(state, error);
    if (result == STATUS_OK || !error->is_breakdown || !state->search.best.exists)
        return result;
    restore_incumbent(state);
    forget_incumbent(state);
    return optimise_begin(state, error);
}
