/* Claims the folder, then fits from each seed. */
#include "fit/fit.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "fit/copies.h"
#include "fit/run.h"
#include "fit/training_rows.h"
#include "io/own_files.h"

static status claim_folder(const problem *job, folder_hold *hold, failure *error) {
    const char *folder = job->settings->out;
    TRY(folder_make(folder, error));
    TRY(folder_lock(folder, LOCK_ALONE, job->log, hold, error));
    const bool resumable = copies_exist(&CHECKPOINTS, folder);
    if (folder_holds_sweep(folder))
        return REFUSE(error, "%s already holds a sweep; choose another --out", folder);
    if (!resumable && folder_holds(folder, MODEL_FILE))
        return REFUSE(error, "%s holds a model but no checkpoint; choose another --out", folder);
    if (resumable && !job->settings->resume) {
        failure_describe(error, "%s already holds a run", folder);
        failure_hint(error, "add --resume to go on with it, or choose another --out");
        return STATUS_BAD_INPUT;
    }
    TRY(folder_check_store(folder, MODEL_FILE, "settings", error));
    return folder_check_store(folder, ROWS_FILE, SHOWN_GROUP, error);
}

static status claim(const problem *job, folder_hold *hold, failure *error) {
    const bool claims = comm_is_root(job->ranks) && job->settings->out[0];
    return comm_agree(job->ranks, claims ? claim_folder(job, hold, error) : STATUS_OK, error);
}

/* Start `index` is an ordinary run with the next seed, in a folder of its own. */
static status run_start(const problem *job, const fingerprint *print, size_t index,
                        const monitor *watcher, fit_result *result, failure *error) {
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
    part.asked = job->settings;
    log_note(job->log, "start %zu of %zu, seed %zu", index + 1, job->settings->restarts,
             values.seed);
    folder_hold hold = {0};
    status outcome = claim(&part, &hold, error);
    if (outcome == STATUS_OK)
        outcome = run_once(&part, (run_context){print, &hold, true}, watcher, result, error);
    folder_unlock(&hold);
    return outcome;
}

static void describe_starts(const double *found, size_t done, size_t winner, bundle *out) {
    double *objectives = pool_doubles(&out->memory, done, 1), worst = found[winner];
    for (size_t index = 0; objectives && index < done; index++) {
        objectives[index] = found[index];
        worst = fmin(worst, found[index]);
    }
    bundle_put_vector(out, "run/start_objectives", objectives, done);
    bundle_add_line(out, "summary/stop",
                    "This is start %zu, the best of %zu; the worst ended at %.2f.", winner + 1,
                    done, worst);
}

/* After an early stop, the best so far, unless the stop left no time for a model. */
static status keep_best_start(const problem *job, const fingerprint *print, const folder_hold *hold,
                              const monitor *watcher, fit_result *best, failure *error) {
    const size_t starts = job->settings->restarts;
    size_t winner = starts, done = 0;
    status last_failure = STATUS_OK;
    stop_reason early = STOP_NONE;
    double found[LIMIT_RESTARTS];
    for (; done < starts && early == STOP_NONE; done++) {
        fit_result next = {0};
        TRY(folder_check_all(job->ranks, hold, error));
        const status outcome = folder_blame(
            job->ranks, hold, run_start(job, print, done, watcher, &next, error), error);
        found[done] = outcome == STATUS_OK ? bundle_number(&next.model, "objective") : NAN;
        comm_broadcast(job->ranks, &found[done], sizeof found[done]);
        early = outcome == STATUS_OK && stopped_early(next.reason) ? next.reason : STOP_NONE;
        if (outcome == STATUS_OK ? !fit_has_model(&next) : !error->is_breakdown) {
            bundle_free(&next.model);
            bundle_free(&best->model);
            best->reason = next.reason;
            return outcome;
        }
        if (outcome != STATUS_OK) {
            log_warning(job->log, "start %zu failed: %s", done + 1, error->message);
            last_failure = outcome;
        } else if (winner == starts || found[done] > found[winner]) {
            const fit_result beaten = *best;
            *best = next;
            next = beaten;
            winner = done;
        }
        bundle_free(&next.model);
    }
    if (winner == starts)
        return last_failure;
    describe_starts(found, done, winner, &best->model);
    if (early != STOP_NONE) {
        best->reason = early;
        bundle_put_text(&best->model, "run/stop_reason", stop_reason_name(early));
    }
    return STATUS_OK;
}

static status run_starts(const problem *job, const folder_hold *hold, const monitor *watcher,
                         fit_result *result, failure *error) {
    const char *folder = job->settings->out;
    const fingerprint print = copies_fingerprint(&CHECKPOINTS, job);
    if (job->settings->restarts == 1)
        return run_once(job, (run_context){&print, hold, false}, watcher, result, error);
    if (*folder)
        TRY(copies_keep_record(&CHECKPOINTS, job, &print, error));
    TRY(keep_best_start(job, &print, hold, watcher, result, error));
    if (!fit_has_model(result))
        return STATUS_OK;
    record_put(job, COMMAND_FIT, &print, &result->model);
    if (!*folder)
        return comm_check_pool(job->ranks, &result->model.memory, error);
    TRY(folder_check_all(job->ranks, hold, error));
    return training_rows_write_apart(job, (store_watch){0}, &result->model, error);
}

status fit_run(const problem *job, const monitor *watcher, fit_result *result, failure *error) {
    *result = (fit_result){0};
    folder_hold hold = {0};
    status outcome = claim(job, &hold, error);
    if (outcome == STATUS_OK)
        outcome = run_starts(job, &hold, watcher, result, error);
    training_rows_drop(&result->model);
    folder_unlock(&hold);
    return outcome;
}
