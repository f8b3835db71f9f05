/* Claims the folder, then climbs from each seed. */
#include "fit/fit.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "fit/copies.h"
#include "fit/run.h"
#include "io/files.h"

static bool holds(const char *folder, const char *name) {
    return path_exists(path_join(folder, name).text);
}

static status claim_folder(const problem *job, int *lock, failure *error) {
    const char *folder = job->settings->out;
    TRY(folder_make(folder, error));
    TRY(folder_lock(folder, LOCK_ALONE, job->log, lock, error));
    const bool resumable = copies_exist(&CHECKPOINTS, folder);
    if (folder_holds_sweep(folder))
        return REFUSE(error, "%s already holds a sweep; choose another --out", folder);
    if (!resumable && holds(folder, MODEL_FILE))
        return REFUSE(error, "%s holds a model but no checkpoint; choose another --out", folder);
    if (resumable && !job->settings->resume) {
        failure_describe(error, "%s already holds a run", folder);
        failure_hint(error, "add --resume to go on with it, or choose another --out");
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}

static status claim(const problem *job, int *lock, failure *error) {
    const bool claims = comm_is_root(job->ranks) && job->settings->out[0];
    *lock = -1;
    return comm_agree(job->ranks, claims ? claim_folder(job, lock, error) : STATUS_OK, error);
}

/* Start `index` is an ordinary run with the next seed, in a folder of its own. */
static status run_start(const problem *job, const fingerprint *print, size_t index,
                        const monitor *watcher, fit_result *result, bool *write_failed,
                        failure *error) {
    settings values = *job->settings;
    values.seed += index;
    values.restarts = 1;
    if (values.out[0]) {
        char name[32];
        snprintf(name, sizeof name, "start-%zu", index + 1);
        TRY(settings_set(&values, option_find("out"), path_join(job->settings->out, name).text,
                         error));
    }
    problem part = *job;
    part.settings = &values;
    log_note(job->log, "start %zu of %zu, seed %zu", index + 1, job->settings->restarts,
             values.seed);
    int lock;
    status outcome = claim(&part, &lock, error);
    if (outcome == STATUS_OK)
        outcome = run_once(&part, print, watcher, result, write_failed, error);
    folder_unlock(lock);
    return outcome;
}

static status keep_best_start(const problem *job, const fingerprint *print, const monitor *watcher,
                              fit_result *best, failure *error) {
    const size_t starts = job->settings->restarts;
    size_t winner = starts;
    status last_failure = STATUS_OK;
    double found[LIMIT_RESTARTS];
    for (size_t index = 0; index < starts; index++) {
        fit_result next = {0};
        bool write_failed = false;
        const status outcome = run_start(job, print, index, watcher, &next, &write_failed, error);
        found[index] = outcome == STATUS_OK ? bundle_number(&next.model, "objective") : NAN;
        comm_broadcast(job->ranks, &found[index], sizeof found[index]);
        if (outcome == STATUS_BAD_INPUT || write_failed ||
            (outcome == STATUS_OK && stopped_early(next.reason))) {
            bundle_free(&next.model);
            bundle_free(&best->model);
            best->reason = next.reason;
            return outcome;
        }
        if (outcome != STATUS_OK) {
            log_warning(job->log, "start %zu failed: %s", index + 1, error->message);
            last_failure = outcome;
        } else if (winner == starts || found[index] > found[winner]) {
            const fit_result beaten = *best;
            *best = next;
            next = beaten;
            winner = index;
        }
        bundle_free(&next.model);
    }
    if (winner == starts)
        return last_failure;
    double *objectives = pool_doubles(&best->model.memory, starts, 1);
    double worst = found[winner];
    for (size_t index = 0; objectives && index < starts; index++) {
        objectives[index] = found[index];
        worst = fmin(worst, found[index]);
    }
    bundle_put_vector(&best->model, "run/start_objectives", objectives, starts);
    bundle_add_line(&best->model, "summary/stop",
                    "This is start %zu, the best of %zu; the worst ended at %.2f.", winner + 1,
                    starts, worst);
    return STATUS_OK;
}

static status run_starts(const problem *job, const monitor *watcher, fit_result *result,
                         failure *error) {
    const char *folder = job->settings->out;
    const fingerprint print = fingerprint_of(job);
    bool write_failed;
    if (job->settings->restarts == 1)
        return run_once(job, &print, watcher, result, &write_failed, error);
    if (*folder)
        TRY(copies_keep_record(&CHECKPOINTS, job, &print, error));
    TRY(keep_best_start(job, &print, watcher, result, error));
    if (stopped_early(result->reason))
        return STATUS_OK;
    record_put(job, COMMAND_FIT, &print, &result->model);
    if (!*folder)
        return comm_check_pool(job->ranks, &result->model.memory, error);
    return store_write(job->ranks, path_join(folder, MODEL_FILE).text, NULL, &result->model, error);
}

status fit_run(const problem *job, const monitor *watcher, fit_result *result, failure *error) {
    *result = (fit_result){0};
    int lock;
    status outcome = claim(job, &lock, error);
    if (outcome == STATUS_OK)
        outcome = run_starts(job, watcher, result, error);
    folder_unlock(lock);
    return outcome;
}
