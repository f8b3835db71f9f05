#include "fit/memory.h"

#include "base/numbers.h"
#include "fit/drafts.h"

status memory_open_run(run *state, failure *error) {
    const problem *job = state->job;
    const kernel_set *kernels;
    TRY(model_find(job->settings->model, &state->kind, error));
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &kernels, error), error));
    TRY(state->kind->open(job, &state->memory, &state->model, error));

    state->solver = lbfgs_create(job->ranks, kernels, model_shape(&state->model),
                                 job->settings->history, NULL, NULL, &state->memory);
    return STATUS_OK;
}

void memory_close_model(run *state) {
    drafts_close(state);
    if (state->model.self && state->kind->close)
        state->kind->close(state->model.self);
    pool_free(&state->memory);
}

void memory_close_run(run *state) {
    memory_close_model(state);
    pool_free(&state->search.best.memory);
    pool_free(&state->trace.memory);
}

/* The incumbent of a search is a vector and the rows' state. */
static double search_bytes(const run *state) {
    const model *opened = &state->model;
    return state->kind->propose
               ? 8 * (double)(opened->shared +
                              opened->rows.count * (opened->per_row + opened->row_state_length))
               : 0;
}

static double result_bytes(const run *state) {
    return state->model.passing_bytes * (state->has_rival_starts ? 2 : 1) + search_bytes(state);
}

double memory_of_fitting(const run *state) {
    return state->memory.bytes + result_bytes(state);
}

double memory_of_run(const run *state) {
    return dataset_bytes(state->job->tables) + memory_of_fitting(state);
}
