#include "fit/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "fit/copies.h"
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

/* Of 32-bit words, modulo 2^32. In runs of a fixed length, which the compiler turns into vectors.
 */
static uint32_t sum_words(const char *data, size_t count) {
    enum { RUN = 256 };
    uint32_t sum = 0;
    for (size_t at = 0; at < count; at += RUN) {
        uint32_t words[RUN] = {0};
        memcpy(words, data + at * sizeof sum, min_size(RUN, count - at) * sizeof sum);
        for (size_t i = 0; i < RUN; i++)
            sum += words[i];
    }
    return sum;
}

/* The same on any rank count. It sees what Fletcher's checksum cannot: a chunk wiped to zeros, and
 * zeros turned to ones. */
static int64_t digest_of(const comm *ranks, const bundle *views) {
    uint64_t sum = 0;
    for (const array *item = views->first; item; item = item->next)
        if (item->sharded || comm_is_root(ranks))
            sum += sum_words(item->data, array_length(item) * item->width / sizeof(uint32_t));
    comm_sum_integers(ranks, &sum, 1);
    return (uint32_t)sum;
}

double checkpoint_bytes(const run *state) {
    const double length = (double)state->model.shared +
                          (double)state->model.per_row * (double)state->job->data->rows.total;
    return 8 *
           (length * (double)(1 + state->solver.history.count) + (double)state->model.state_length);
}

status checkpoint_write(run *state, bool whole, failure *error) {
    const problem *job = state->job;
    const file_path previous = path_join(job->settings->out, PREVIOUS_CHECKPOINT_FILE);
    int64_t kept = whole;
    bundle arrays = {0};
    view_counters(state, &kept, &arrays);
    view_arrays(state, whole, &arrays);
    bundle_put_integer(&arrays, "state/digest", digest_of(job->ranks, &arrays));
    bundle_put_text(&arrays, "run/engine", state->model.engine);
    record_put(job, COMMAND_FIT, state->data_print, &arrays);
    const status result =
        store_write(job->ranks, path_join(job->settings->out, CHECKPOINT_FILE).text,
                    state->newest_is_damaged ? NULL : previous.text, &arrays, error);
    bundle_free(&arrays);
    state->newest_is_damaged = false;
    state->is_saved = result == STATUS_OK;
    return result;
}

static bool counters_are_possible(const run *state) {
    const lbfgs_history *history = &state->solver.history;
    return (uint64_t)history->count <= history->capacity &&
           (uint64_t)history->oldest < history->capacity &&
           (uint64_t)state->ended <= STOP_STALLED && (uint64_t)state->phase_steps < 1ULL << 53 &&
           (uint64_t)state->solver.evaluations < 1ULL << 53;
}

/* A run being restored, and what the last checkpoint read says of itself. */
typedef struct {
    run *state;
    int64_t whole, digest, ranks;
    phrase engine;
} restoring;

static status read_origin(const store_file *file, restoring *found, failure *error) {
    bundle origin = {0};
    put_counter(&origin, "state/digest", &found->digest);
    put_counter(&origin, "run/ranks", &found->ranks);
    status result = store_fill(file, &origin, error);
    if (result == STATUS_OK)
        result = store_read(file, "run/engine", NULL, &origin, error);
    snprintf(found->engine.text, sizeof found->engine.text, "%s",
             bundle_text(&origin, "run/engine"));
    bundle_free(&origin);
    return result;
}

static status read_state(const store_file *file, restoring *found, bundle *views, bool *not_ours,
                         failure *error) {
    run *state = found->state;
    settings recorded;
    fingerprint recorded_print;
    TRY(record_read(file, &recorded, &recorded_print, error));
    *not_ours = true;
    TRY(record_compare(state->job, state->data_print, &recorded, &recorded_print, false, error));
    *not_ours = false;
    TRY(read_origin(file, found, error));
    view_counters(state, &found->whole, views);
    TRY(store_fill(file, views, error));
    array steps;
    if (!counters_are_possible(state) || !store_describe(file, "trace/objective", &steps))
        return REFUSE(error, "%s is damaged: its counters or its trace make no sense", file->path);
    state->trace.count = 0;
    TRY(trace_reserve(&state->trace, steps.shape[0], error));
    state->trace.count = steps.shape[0];
    view_arrays(state, found->whole, views);
    TRY(pool_check(&views->memory, error));
    return store_fill(file, views, error);
}

/* A copy_reader, and collective. */
static status read_run(void *context, const char *path, bool *not_ours, failure *error) {
    restoring *found = context;
    const comm *ranks = found->state->job->ranks;
    store_file file;
    bundle views = {0};
    status result = store_open(path, &file, not_ours, error);
    if (result == STATUS_OK)
        result = read_state(&file, found, &views, not_ours, error);
    store_close(&file);
    *not_ours = !comm_least(ranks, !*not_ours);
    result = comm_agree(ranks, result, error);
    if (result == STATUS_OK) {
        if (digest_of(ranks, &views) != found->digest)
            result = REFUSE(error, "%s is damaged: its numbers do not match their sum", path);
        result = comm_agree(ranks, result, error);
    }
    bundle_free(&views);
    return result;
}

static void note_inexact_resume(const restoring *found) {
    run *state = found->state;
    const problem *job = state->job;
    if (!found->whole) {
        log_warning(job->log, "the checkpoint holds the parameters alone, as time was short: the "
                              "fit goes on from them, but is not bit-exact with an unbroken one");
        state->bit_exact = 0;
    } else if (found->ranks != job->ranks->size ||
               strcmp(found->engine.text, state->model.engine) != 0) {
        log_note(job->log, "the checkpoint comes from %" PRId64 " rank%s, %s: rounding will differ",
                 found->ranks, text_plural((size_t)found->ranks), found->engine.text);
        state->bit_exact = 0;
    }
}

status checkpoint_restore(run *state, bool *found, failure *error) {
    const problem *job = state->job;
    *found = comm_is_root(job->ranks) && copies_exist(&CHECKPOINTS, job->settings->out);
    comm_broadcast(job->ranks, found, sizeof *found);
    if (!*found)
        return STATUS_OK;
    restoring outcome = {.state = state};
    TRY(copies_read(&CHECKPOINTS, job->settings->out, read_run, &outcome, job->log,
                    &state->newest_is_damaged, error));
    state->is_saved = !state->newest_is_damaged;
    if (!outcome.whole)
        lbfgs_forget(&state->solver);
    note_inexact_resume(&outcome);
    return STATUS_OK;
}
