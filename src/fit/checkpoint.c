#include "fit/checkpoint.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "io/files.h"

static void put_counter(bundle *arrays, const char *name, int64_t *counter) {
    bundle_put(arrays, name, (array){.type = ELEMENT_INTEGER, .data = counter});
}

static void put_real(bundle *arrays, const char *name, double *value) {
    bundle_put(arrays, name, (array){.data = value});
}

/* An optimiser vector as NAME/shared and NAME/rows, which does not depend on the rank count. */
static void put_split(bundle *arrays, const char *name, const run *state, element_type type,
                      void *vector) {
    const size_t shared = state->model.shared, per_row = state->model.per_row;
    const size_t width = type == ELEMENT_FLOAT ? sizeof(float) : sizeof(double);
    char path[2 * ARRAY_NAME_BYTES];
    snprintf(path, sizeof path, "%s/shared", name);
    bundle_put(arrays, path, (array){.type = type, .dims = 1, .shape = {shared}, .data = vector});
    snprintf(path, sizeof path, "%s/rows", name);
    if (per_row > 0)
        bundle_put(arrays, path,
                   (array){.type = type,
                           .dims = 2,
                           .shape = {0, per_row},
                           .sharded = true,
                           .rows = state->job->data->rows,
                           .data = (char *)vector + shared * width});
}

/* The same views serve writing and reading. The counters say which other arrays there are. */
static void view_counters(run *state, int64_t *whole, bundle *arrays) {
    put_counter(arrays, "state/evaluations", &state->solver.evaluations);
    put_counter(arrays, "state/phase_steps", &state->phase_steps);
    put_counter(arrays, "state/ended", &state->ended);
    put_real(arrays, "state/ended_tolerance", &state->ended_tolerance);
    put_counter(arrays, "state/bit_exact", &state->bit_exact);
    put_counter(arrays, "history/kept", whole);
    put_counter(arrays, "history/count", &state->solver.history.count);
    put_counter(arrays, "history/oldest", &state->solver.history.oldest);
    put_real(arrays, "history/calibration", &state->solver.history.calibration);
}

static void view_arrays(run *state, bool whole, bundle *arrays) {
    const lbfgs_history *history = &state->solver.history;
    bundle_put_vector(arrays, "state/recent", state->recent, COUNT_OF(state->recent));
    bundle_put_vector(arrays, "state/model", state->model.state, state->model.state_length);
    bundle_put_vector(arrays, "trace/evaluations", state->trace.evaluations, state->trace.count);
    bundle_put_vector(arrays, "trace/objective", state->trace.objective, state->trace.count);
    put_split(arrays, "x", state, ELEMENT_DOUBLE, state->solver.x);
    bundle_put_matrix(arrays, "history/products", history->products, history->capacity,
                      history->capacity);
    const size_t length = state->solver.shape.shared + state->solver.shape.local;
    for (size_t age = 0; whole && age < (size_t)history->count; age++) {
        const size_t slot = ((size_t)history->oldest + age) % history->capacity;
        char name[ARRAY_NAME_BYTES];
        snprintf(name, sizeof name, "history/step%zu", age);
        put_split(arrays, name, state, ELEMENT_FLOAT, history->steps + slot * length);
        snprintf(name, sizeof name, "history/change%zu", age);
        put_split(arrays, name, state, ELEMENT_FLOAT, history->changes + slot * length);
    }
}

double checkpoint_bytes(const run *state) {
    const double length = (double)state->model.shared +
                          (double)state->model.per_row * (double)state->job->data->rows.total;
    return 8 * length * (double)(1 + state->solver.history.count);
}

status checkpoint_write(run *state, bool whole, failure *error) {
    const char *folder = state->job->settings->out;
    const file_path previous = path_join(folder, PREVIOUS_CHECKPOINT_FILE);
    int64_t kept = whole;
    bundle arrays = {0};
    record_put(state->job, COMMAND_FIT, state->data_print, &arrays);
    view_counters(state, &kept, &arrays);
    view_arrays(state, whole, &arrays);
    const status result =
        store_write(state->job->ranks, path_join(folder, CHECKPOINT_FILE).text,
                    state->newest_is_damaged ? NULL : previous.text, &arrays, error);
    bundle_free(&arrays);
    state->newest_is_damaged = false;
    return result;
}

static bool counters_are_possible(const run *state) {
    const lbfgs_history *history = &state->solver.history;
    return (uint64_t)history->count <= history->capacity &&
           (uint64_t)history->oldest < history->capacity &&
           (uint64_t)state->ended <= STOP_STALLED && (uint64_t)state->phase_steps < 1ULL << 53 &&
           (uint64_t)state->solver.evaluations < 1ULL << 53;
}

/* What reading a checkpoint found out. With `not_ours` the one before would be no better. */
typedef struct {
    int64_t whole;
    bool not_ours;
} reading;

static status read_state(run *state, const store_file *file, bundle *views, reading *found,
                         failure *error) {
    settings recorded;
    fingerprint recorded_print;
    TRY(record_read(file, &recorded, &recorded_print, error));
    found->not_ours = true;
    TRY(record_compare(state->job, state->data_print, &recorded, &recorded_print, false, error));
    found->not_ours = false;
    view_counters(state, &found->whole, views);
    TRY(store_fill(file, views, error));
    array steps;
    if (!counters_are_possible(state) || !store_describe(file, "trace/objective", &steps))
        return REFUSE(error, "%s contradicts itself", file->path);
    state->trace.count = 0;
    TRY(trace_reserve(&state->trace, steps.shape[0], error));
    state->trace.count = steps.shape[0];
    view_arrays(state, found->whole, views);
    TRY(pool_check(&views->memory, error));
    return store_fill(file, views, error);
}

static status read_checkpoint(run *state, const char *path, reading *found, failure *error) {
    const comm *ranks = state->job->ranks;
    store_file file;
    bundle views = {0};
    status result = store_open(path, &file, &found->not_ours, error);
    if (result == STATUS_OK)
        result = read_state(state, &file, &views, found, error);
    bundle_free(&views);
    store_close(&file);
    found->not_ours = !comm_least(ranks, !found->not_ours);
    return comm_agree(ranks, result, error);
}

status checkpoint_restore(run *state, bool *found, failure *error) {
    const problem *job = state->job;
    const file_path newest = path_join(job->settings->out, CHECKPOINT_FILE);
    const file_path previous = path_join(job->settings->out, PREVIOUS_CHECKPOINT_FILE);
    bool exists[] = {path_exists(newest.text), path_exists(previous.text)};
    comm_broadcast(job->ranks, exists, sizeof exists);
    *found = exists[0] || exists[1];
    if (!*found)
        return STATUS_OK;
    reading outcome = {0};
    if (read_checkpoint(state, newest.text, &outcome, error) != STATUS_OK) {
        if (outcome.not_ours)
            return STATUS_BAD_INPUT;
        const failure first = *error;
        if (read_checkpoint(state, previous.text, &outcome, error) != STATUS_OK)
            return outcome.not_ours ? STATUS_BAD_INPUT
                                    : REFUSE(error, "no usable checkpoint: %s; %s", first.message,
                                             error->message);
        log_warning(job->log, "%s; going on from %s", first.message, previous.text);
        state->newest_is_damaged = true;
    }
    if (!outcome.whole) {
        log_warning(job->log, "the checkpoint holds the parameters alone, as time was short: the "
                              "fit goes on from them, but is not bit-exact with an unbroken one");
        lbfgs_forget(&state->solver);
        state->bit_exact = 0;
    }
    return STATUS_OK;
}

static status read_settings(const char *path, settings *recorded, bool *too_new, failure *error) {
    store_file file;
    fingerprint print;
    status result = store_open(path, &file, too_new, error);
    if (result == STATUS_OK)
        result = record_read(&file, recorded, &print, error);
    store_close(&file);
    return result;
}

static status recall_at_root(const char *folder, settings *recorded, failure *error) {
    const file_path sweep = path_join(folder, SWEEP_FILE),
                    newest = path_join(folder, CHECKPOINT_FILE);
    const file_path previous = path_join(folder, PREVIOUS_CHECKPOINT_FILE);
    if (path_exists(sweep.text))
        return read_settings(sweep.text, recorded, NULL, error);
    if (!path_exists(newest.text) && !path_exists(previous.text))
        return REFUSE(error, "%s holds no checkpoint to resume", folder);
    bool too_new = false;
    const status result = read_settings(newest.text, recorded, &too_new, error);
    if (result == STATUS_OK || too_new)
        return result;
    const failure first = *error;
    if (read_settings(previous.text, recorded, NULL, error) != STATUS_OK)
        return REFUSE(error, "no usable checkpoint: %s; %s", first.message, error->message);
    return STATUS_OK;
}

status fit_recall_settings(const comm *ranks, const char *folder, settings *values,
                           failure *error) {
    settings recorded;
    TRY(comm_agree(
        ranks, comm_is_root(ranks) ? recall_at_root(folder, &recorded, error) : STATUS_OK, error));
    comm_broadcast(ranks, &recorded, sizeof recorded);
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        char text[VALUE_BYTES];
        if (settings_given(values, entry)) {
            settings_format(values, entry, text);
            TRY(settings_set(&recorded, entry, text, error));
        }
    }
    recorded.resume = true;
    TRY(settings_set(&recorded, option_find("out"), folder, error));
    *values = recorded;
    return STATUS_OK;
}
