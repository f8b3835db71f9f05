#include "fit/estimate.h"

#include "fit/memory.h"

status fit_estimate_memory(const problem *job, fit_memory *bytes, failure *error) {
    problem silent = *job;
    silent.log = NULL;
    run state = {.job = &silent, .has_rival_starts = job->settings->restarts > 1};
    const status result = memory_open_run(&state, error);
    *bytes = (fit_memory){.tables = dataset_bytes(job->tables),
                          .fitting = memory_of_fitting(&state),
                          .predicting = state.model.passing_bytes + state.model.predict_bytes};
    memory_close_run(&state);
    return result;
}
