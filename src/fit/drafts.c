#include "fit/drafts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fit/optimise.h"

/* A fit looks so often for what it has switched off, and leaves that out if it is so large a share.
 * It pays with the optimiser's history. */
enum { STEPS_BETWEEN_LOOKS = 10 };
#define LEAST_SHARE_OFF 0.25

/* A leg that is not yet in hand. The whole fit's has no memory of its own. */
typedef struct {
    leg next;
    pool memory;
    bool is_whole;
} successor;

static void take_leg(run *state, const leg *next) {
    const int64_t evaluations = state->solver.evaluations;
    state->model = next->model;
    state->solver = next->solver;
    state->solver.evaluations = evaluations;
}

static void close_leg(const run *state, const model *opened, pool *memory) {
    if (opened->self && state->kind->close)
        state->kind->close(opened->self);
    pool_free(memory);
}

void drafts_close(run *state) {
    drafting *all = &state->drafts;
    if (!all->is_open)
        return;
    close_leg(state, &state->model, &all->memory);
    take_leg(state, &all->whole);
    all->is_open = false;
}

static void discard(const run *state, successor *one) {
    if (!one->is_whole)
        close_leg(state, &one->next.model, &one->memory);
}

static size_t whole_size(const run *state) {
    return drafts_whole(state)->sizes[0];
}

/* Of the plan's draft `index`, or past the last of the whole fit. Discard it unless it is taken,
 * whatever the status. */
static status open_leg(const run *state, int64_t index, size_t size, successor *out,
                       failure *error) {
    const problem *job = state->job;
    const drafting *all = &state->drafts;
    const leg whole = all->is_open ? all->whole : (leg){state->model, state->solver};
    *out = (successor){.is_whole = index == all->count && size == whole_size(state)};
    if (out->is_whole) {
        out->next = whole;
        return STATUS_OK;
    }
    const draft *wanted = index < all->count ? &all->plan[index] : NULL;
    TRY(state->kind->open_draft(whole.model.self, wanted, size, &out->memory, &out->next.model,
                                error));
    out->next.solver = lbfgs_create(job->ranks, whole.solver.kernels, model_shape(&out->next.model),
                                    job->settings->history, whole.solver.function,
                                    whole.solver.context, &out->memory);
    out->next.solver.was_abandoned = whole.solver.was_abandoned;
    return comm_check_pool(job->ranks, &out->memory, error);
}

/* In place of the leg in hand. */
static void take_successor(run *state, const successor *one) {
    drafting *all = &state->drafts;
    const size_t size = one->next.model.sizes[0];
    all->size = size < whole_size(state) ? (int64_t)size : 0;
    if (all->is_open)
        close_leg(state, &state->model, &all->memory);
    else
        all->whole = (leg){state->model, state->solver};
    state->model = one->next.model;
    state->solver = one->next.solver;
    all->memory = one->memory;
    all->is_open = !one->is_whole;
}

status drafts_open_current(run *state, failure *error) {
    const drafting *all = &state->drafts;
    drafts_close(state);
    successor first;
    const status result = open_leg(
        state, all->done, all->size != 0 ? (size_t)all->size : whole_size(state), &first, error);
    first.next.solver.evaluations = state->solver.evaluations;
    take_successor(state, &first);
    return result;
}

status drafts_begin(run *state, failure *error) {
    drafting *all = &state->drafts;
    drafts_close(state);
    *all = (drafting){.count = (int64_t)state->model.draft_count};
    memcpy(all->plan, state->model.drafts, sizeof all->plan);
    return drafts_open_current(state, error);
}

status drafts_start(run *state, failure *error) {
    TRY(drafts_begin(state, error));
    TRY(state->kind->start(state->model.self, state->solver.x, error));
    return optimise_begin(state, error);
}

static status take_over(const run *state, leg *next, bool will_optimise, failure *error) {
    return state->kind->take_over(next->model.self, next->solver.x, state->model.self,
                                  state->solver.x, will_optimise, error);
}

/* Takes it if `result` and its first evaluation are sound, and else discards it. */
static status begin_leg(run *state, status result, successor *one, failure *error) {
    if (result == STATUS_OK) {
        const leg before = {state->model, state->solver};
        take_leg(state, &one->next);
        state->kind->take_up(state->model.self);
        result = optimise_begin(state, error);
        one->next = (leg){state->model, state->solver};
        state->model = before.model;
        state->solver = before.solver;
    }
    if (result != STATUS_OK) {
        discard(state, one);
        return result;
    }
    take_successor(state, one);
    state->ended = STOP_NONE;
    state->has_stepped = state->has_advanced = true;
    state->is_saved = false;
    return STATUS_OK;
}

/* As open_leg, and then `from` moves there. */
static status open_resized(const run *state, int64_t index, size_t size, const leg *from,
                           successor *out, failure *error) {
    TRY(open_leg(state, index, size, out, error));
    state->kind->resize(out->next.model.self, out->next.solver.x, from->model.self, from->solver.x);
    return STATUS_OK;
}

/* Or 0, if too little is off. A run that was begun without a search keeps its size. */
static size_t smaller_size(const run *state, const leg *one) {
    if (!state->kind->resize || !state->search.is_on)
        return 0;
    const size_t needed = state->kind->size_needed(one->model.self, one->solver.x);
    return (double)needed <= (1 - LEAST_SHARE_OFF) * (double)one->model.sizes[0] ? needed : 0;
}

/* The next leg takes over at the whole size, since its rows may need more than the draft's did. */
static status open_next(const run *state, successor *out, failure *error) {
    const int64_t index = state->drafts.done + 1;
    TRY(open_leg(state, index, whole_size(state), out, error));
    TRY(take_over(state, &out->next, true, error));
    const size_t size = smaller_size(state, &out->next);
    if (size == 0)
        return STATUS_OK;
    successor full = *out;
    const status result = open_resized(state, index, size, &full.next, out, error);
    discard(state, &full);
    return result;
}

status drafts_hand_over(run *state, failure *error) {
    const size_t steps = state->trace.count;
    successor one;
    TRY(begin_leg(state, open_next(state, &one, error), &one, error));
    state->drafts.ends[state->drafts.done++] = (int64_t)steps;
    return STATUS_OK;
}

size_t drafts_smaller_size(const run *state) {
    const bool is_due = state->ended == STOP_NONE && !state->search.best.exists &&
                        !optimise_stage(state)[1].name && state->lbfgs_run_steps > 0 &&
                        state->lbfgs_run_steps % STEPS_BETWEEN_LOOKS == 0;
    return is_due ? smaller_size(state, &(leg){state->model, state->solver}) : 0;
}

status drafts_shrink(run *state, size_t size, failure *error) {
    const leg now = {state->model, state->solver};
    successor one;
    return begin_leg(state, open_resized(state, state->drafts.done, size, &now, &one, error), &one,
                     error);
}

status drafts_leave(run *state, failure *error) {
    leg *whole = &state->drafts.whole;
    if (!state->drafts.is_open)
        return STATUS_OK;
    if (run_is_in_draft(state))
        TRY(take_over(state, whole, false, error));
    else
        state->kind->resize(whole->model.self, whole->solver.x, state->model.self, state->solver.x);
    drafts_close(state);
    state->kind->take_up(state->model.self);
    return STATUS_OK;
}

phrase drafts_title(const run *state) {
    const drafting *all = &state->drafts;
    phrase title = {""};
    if (all->done < all->count)
        snprintf(title.text, sizeof title.text,
                 "draft %" PRId64 " of %" PRId64 ", on %" PRId64 " rows", all->done + 1, all->count,
                 all->plan[all->done].rows);
    else if (all->count > 0)
        snprintf(title.text, sizeof title.text, "exact, on all rows");
    return title;
}

void drafts_put(const run *state, bundle *out) {
    const drafting *all = &state->drafts;
    const size_t steps = state->trace.count;
    if (all->count == 0)
        return;
    int64_t *rows = pool_take(&out->memory, steps, sizeof *rows),
            *is_relaxed = pool_take(&out->memory, steps, sizeof *is_relaxed);
    for (int64_t step = 0, index = 0; rows && is_relaxed && step < (int64_t)steps; step++) {
        index += index < all->done && step == all->ends[index];
        rows[step] = index < all->count ? all->plan[index].rows
                                        : (int64_t)problem_data(state->job)->rows.total;
        is_relaxed[step] = index < all->count && all->plan[index].is_relaxed;
    }
    bundle_put_integers(out, "trace/rows", rows, steps);
    bundle_put_integers(out, "trace/is_loose", is_relaxed, steps);
}
