#include "fit/drafts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fit/optimise.h"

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

/* Call close_leg whatever the status. */
static status open_leg(const run *state, draft wanted, pool *memory, leg *out, failure *error) {
    const problem *job = state->job;
    const leg *whole = &state->drafts.whole;
    TRY(state->kind->open_draft(whole->model.self, wanted, memory, &out->model, error));
    out->solver =
        lbfgs_create(job->ranks, whole->solver.kernels, model_shape(&out->model),
                     job->settings->history, whole->solver.function, whole->solver.context, memory);
    out->solver.was_abandoned = whole->solver.was_abandoned;
    return comm_check_pool(job->ranks, memory, error);
}

status drafts_open_current(run *state, failure *error) {
    drafting *all = &state->drafts;
    drafts_close(state);
    if (all->done == all->count)
        return STATUS_OK;
    all->whole = (leg){state->model, state->solver};
    leg first = {0};
    const status result = open_leg(state, all->plan[all->done], &all->memory, &first, error);
    take_leg(state, &first);
    all->is_open = true;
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

static status begin_leg(run *state, leg *next, failure *error) {
    TRY(take_over(state, next, true, error));
    const leg before = {state->model, state->solver};
    take_leg(state, next);
    state->kind->take_up(state->model.self);
    const status result = optimise_begin(state, error);
    *next = (leg){state->model, state->solver};
    state->model = before.model;
    state->solver = before.solver;
    return result;
}

status drafts_hand_over(run *state, failure *error) {
    drafting *all = &state->drafts;
    const bool is_last = all->done + 1 == all->count;
    const size_t steps = state->trace.count;
    pool memory = {0};
    leg next = is_last ? all->whole : (leg){0};
    status result =
        is_last ? STATUS_OK : open_leg(state, all->plan[all->done + 1], &memory, &next, error);
    if (result == STATUS_OK)
        result = begin_leg(state, &next, error);
    if (result != STATUS_OK) {
        if (!is_last)
            close_leg(state, &next.model, &memory);
        return result;
    }
    close_leg(state, &state->model, &all->memory);
    state->model = next.model;
    state->solver = next.solver;
    all->memory = memory;
    all->is_open = !is_last;
    all->ends[all->done++] = (int64_t)steps;
    state->ended = STOP_NONE;
    state->has_stepped = state->has_advanced = true;
    state->is_saved = false;
    return STATUS_OK;
}

status drafts_leave(run *state, failure *error) {
    if (!state->drafts.is_open)
        return STATUS_OK;
    TRY(take_over(state, &state->drafts.whole, false, error));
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
