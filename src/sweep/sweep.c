/* Claim the folder, run what it lacks, rank, and refit the choice to all rows. */
#include "sweep/sweep.h"

#include <stdio.h>
#include <string.h>

#include "fit/copies.h"
#include "fit/dataset.h"
#include "fit/defaults.h"
#include "sweep/folds.h"
#include "sweep/groups.h"
#include "sweep/queue.h"
#include "sweep/results.h"

typedef struct {
    settings values;
    problem job; /* on all ranks */
    const monitor *watcher;
    sweep_plan plan;
    dataset tables;
    const logger *log;
    bundle warned; /* "lines": those already passed on */
    pool memory;
} sweep;

/* Every fit has the same things to say about the data. */
static void warn_once(void *context, log_level level, const char *line) {
    sweep *work = context;
    if (level == LOG_WARNING && strstr(bundle_text(&work->warned, "lines"), line))
        return;
    if (level == LOG_WARNING && work->warned.memory.bytes < 1e7)
        bundle_add_line(&work->warned, "lines", "%s", line);
    log_line(work->log, level, "%s", line);
}

static bool is_share(const sweep *work) {
    return work->values.task.count > 0;
}

/* Shares may run beside each other, but not beside the sweep that collects them. */
static status claim_folder(sweep *work, failure *error) {
    const char *folder = work->values.out;
    TRY(folder_make(folder, error));
    TRY(folder_lock(folder, is_share(work) ? LOCK_SHARED : LOCK_ALONE, work->job.log,
                    &work->plan.hold, error));
    if (folder_holds(folder, MODEL_FILE) || copies_exist(&CHECKPOINTS, folder))
        return REFUSE(error, "%s already holds a fit; choose another --out", folder);
    TRY(results_check_folder(folder, error));
    work->plan.in_best = trial_in_best(folder);
    if (folder_holds(folder, BEST_FOLDER) && !work->plan.in_best.text[0])
        return REFUSE(error, "%s is not this sweep's, or is damaged; move it away",
                      path_join(folder, BEST_FOLDER).text);
    const bool has_fits =
        folder_holds(folder, "fits"); /* asked first: a share makes it after its record */
    if (!folder_holds_sweep(folder))
        return has_fits
                   ? REFUSE(error, "%s holds fits/ but no " SWEEP_FILE "; choose another --out",
                            folder)
                   : STATUS_OK;
    if (!work->values.resume && !is_share(work)) {
        failure_describe(error, "%s already holds a sweep", folder);
        failure_hint(error, "add --resume to go on with it or add sizes, or choose another --out");
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}

static status claim(sweep *work, failure *error) {
    const comm *ranks = work->job.ranks;
    TRY(comm_agree(ranks, comm_is_root(ranks) ? claim_folder(work, error) : STATUS_OK, error));
    comm_broadcast(ranks, &work->plan.in_best, sizeof work->plan.in_best);
    work->plan.print = copies_fingerprint(&SWEEP_RECORDS, &work->job);
    return copies_keep_record(&SWEEP_RECORDS, &work->job, &work->plan.print, error);
}

static status keep_unfinished(const sweep *work, trial *trials, size_t *count, failure *error) {
    const comm *ranks = work->job.ranks;
    size_t kept = 0;
    status result = STATUS_OK;
    for (size_t i = 0; i < *count && comm_is_root(ranks) && result == STATUS_OK; i++) {
        bool done = false;
        result = trial_survey(&work->plan, &work->job, trials[i], &done, error);
        if (!done)
            trials[kept++] = trials[i];
    }
    TRY(comm_agree(ranks, result, error));
    comm_broadcast(ranks, &kept, sizeof kept);
    comm_broadcast(ranks, trials, kept * sizeof *trials);
    *count = kept;
    return STATUS_OK;
}

static status run_grid(sweep *work, stop_reason *reason, failure *error) {
    const problem *job = &work->job;
    const task_share share = is_share(work) ? work->values.task : (task_share){0, 1};
    trial *trials = pool_take(&work->memory, work->plan.trial_count, sizeof *trials);
    TRY(comm_check_pool(job->ranks, &work->memory, error));
    size_t count = 0;
    for (size_t i = share.index; i < work->plan.trial_count; i += share.count)
        trials[count++] = work->plan.trials[i];
    const int group_size =
        plan_group_size(&work->plan, problem_data(job), count, job->ranks->size, job->log);
    size_t left = count;
    TRY(keep_unfinished(work, trials, &left, error));
    const int groups = job->ranks->size / group_size;
    log_note(job->log, "Sweep of the %s: %zu of %zu fit%s to run, on %d group%s of %d rank%s",
             work->plan.kind->title, left, count, text_plural(count), groups,
             text_plural((size_t)groups), group_size, text_plural((size_t)group_size));
    return groups_run(&work->plan, job, group_size, trials, left, work->watcher, reason, error);
}

/* An earlier choice goes back among the other fits, so nothing is lost or run twice. Its ranking
 * goes first: should this run end here, the sweep counts as not collected. */
static status move_to_best(const sweep_plan *plan, const char *name, failure *error) {
    const file_path best = path_join(plan->values->out, BEST_FOLDER);
    if (strcmp(name, plan->in_best.text) == 0)
        return STATUS_OK;
    TRY(file_remove(path_join(plan->values->out, RANKING_FILE).text, error));
    TRY(file_remove(path_join(plan->values->out, SWEEP_TABLE).text, error));
    if (plan->in_best.text[0]) {
        const file_path home = plan_home(plan, plan->in_best.text, ALL_ROWS);
        TRY(folder_make(home.text, error));
        TRY(path_move(best.text, home.text, error));
    }
    return path_move(plan_home(plan, name, ALL_ROWS).text, best.text, error);
}

static status fit_all_rows(sweep *work, size_t chosen, stop_reason *reason, failure *error) {
    const sweep_plan *plan = &work->plan;
    const comm *ranks = work->job.ranks;
    trial whole = {chosen, ALL_ROWS, 0};
    size_t left = 1;
    TRY(keep_unfinished(work, &whole, &left, error));
    if (left == 0)
        return STATUS_OK;
    log_note(work->job.log, "Fitting %s to all rows", plan_describe(plan, chosen).text);
    TRY(queue_run(plan, ranks, &work->job, &whole, 1, work->watcher, reason, error));
    trial_outcome outcome;
    const bool recalls = *reason == STOP_NONE && comm_is_root(ranks);
    return comm_agree(ranks, recalls ? trial_recall(plan, whole, &outcome, error) : STATUS_OK,
                      error);
}

static status collect(sweep *work, sweep_result *result, failure *error) {
    const sweep_plan *plan = &work->plan;
    const comm *ranks = work->job.ranks;
    ranking table;
    TRY(folder_check_all(ranks, &plan->hold, error));
    TRY(ranking_find(plan, ranks, &work->memory, &table, error));
    do {
        TRY(fit_all_rows(work, table.chosen, &result->reason, error));
        if (result->reason != STOP_NONE)
            return STATUS_OK;
    } while (ranking_follow_fit(plan, ranks, &table));
    const char *name = plan->candidates[table.chosen].name.text;
    TRY(folder_check_all(ranks, &plan->hold, error));
    TRY(comm_agree(ranks, comm_is_root(ranks) ? move_to_best(plan, name, error) : STATUS_OK,
                   error));
    dataset_put_warnings(&work->tables, &result->ranking);
    TRY(results_write(plan, ranks, &table, &result->ranking, error));
    if (comm_is_root(ranks))
        results_add_best_findings(plan, &result->ranking);
    return STATUS_OK;
}

static status make_plan(const model_kind *kind, sweep *work, failure *error) {
    return comm_agree(work->job.ranks,
                      plan_create(kind, &work->values, &work->memory, &work->plan, error), error);
}

/* Each column of a prior mean takes one of the first size. The usual ladder makes way for them. */
static status allow_for_prior_mean(sweep *work, bool has_usual_sizes, failure *error) {
    const table *given = problem_table(&work->job, TABLE_PRIOR_MEAN);
    const sweep_plan *plan = &work->plan;
    const size_t least = plan->candidates[0].size[0],
                 most = plan->candidates[plan->listed - 1].size[0];
    if (!given || least >= given->columns)
        return STATUS_OK;
    if (!has_usual_sizes)
        return REFUSE(error, "--%s lists %zu, but the %zu columns of --prior-mean need as many",
                      plan->kind->sizes[0], least, given->columns);
    phrase sizes;
    snprintf(sizes.text, sizeof sizes.text, "%zu-%zu", given->columns,
             given->columns + most - least);
    TRY(settings_set(&work->values, option_find(plan->kind->sizes[0]), sizes.text, error));
    return make_plan(plan->kind, work, error);
}

static status run_through(sweep *work, sweep_result *result, failure *error) {
    problem *job = &work->job;
    const model_kind *kind;
    TRY(model_find(work->values.model, &kind, error));
    defaults_recall(job->ranks, COMMAND_SWEEP, &work->values);
    const bool has_usual_sizes = !settings_given(&work->values, option_find(kind->sizes[0]));
    TRY(plan_default_sizes(kind, &work->values, error));
    TRY(make_plan(kind, work, error));
    TRY(dataset_read(kind, job, &work->values, &work->tables, error));
    TRY(dataset_screen(kind, job, &work->tables, error));
    TRY(allow_for_prior_mean(work, has_usual_sizes, error));
    TRY(plan_order(&work->plan, problem_data(job), error));
    work->plan.scored_share = fold_scored_share(job);
    TRY(units_resolve(job, &work->values, error));
    work->plan.units = units_of(job);
    TRY(claim(work, error));
    TRY(run_grid(work, &result->reason, error));
    return result->reason != STOP_NONE || is_share(work) ? STATUS_OK : collect(work, result, error);
}

status sweep_run(const problem *job, const monitor *watcher, sweep_result *result, failure *error) {
    sweep work = {.values = *job->settings, .job = *job, .watcher = watcher};
    work.job.settings = &work.values;
    work.log = job->log;
    work.job.log = &(logger){warn_once, &work};
    *result = (sweep_result){0};
    const status outcome = run_through(&work, result, error);
    folder_unlock(&work.plan.hold);
    dataset_free(&work.tables);
    bundle_free(&work.warned);
    pool_free(&work.memory);
    return outcome;
}
