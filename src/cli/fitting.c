/* The commands that optimise: fit, sweep and resume. */
#include "cli/commands.h"

#include "base/machine.h"
#include "cli/console.h"
#include "fit/copies.h"
#include "fit/dataset.h"
#include "fit/defaults.h"
#include "io/files.h"
#include "sweep/sweep.h"

static status begin(invocation *call, const model_kind **kind, monitor *watcher, failure *error) {
    *watcher = (monitor){.poll = console_poll, .began = call->began};
    TRY(invocation_model(call, kind, error));
    if (!call->values.out[0])
        return REFUSE(error, "--out is needed: it names the folder for the results");
    return STATUS_OK;
}

static void conclude(invocation *call, stop_reason reason, const bundle *result, const char *file) {
    const char *folder = call->values.out;
    call->stopped_early = stopped_early(reason);
    console_summary(result);
    if (call->stopped_early)
        log_warning(call->log, "stopped early (%s) with a checkpoint; go on with: ardent resume %s",
                    stop_reason_name(reason), text_quote(folder).text);
    else if (call->values.task.count > 0)
        log_note(call->log, "This share is done. After the last, collect with: ardent resume %s",
                 text_quote(folder).text);
    else
        log_note(call->log, "Wrote %s in %s. For plots: ardent report %s",
                 path_join(folder, file).text, text_seconds(machine_seconds() - call->began).text,
                 text_quote(folder).text);
}

static status read_and_fit(invocation *call, dataset *tables, fit_result *result, failure *error) {
    const model_kind *kind;
    monitor watcher;
    problem job = invocation_problem(call);
    TRY(begin(call, &kind, &watcher, error));
    defaults_recall(call->ranks, COMMAND_FIT, &call->values);
    TRY(dataset_read(kind, &job, &call->values, tables, error));
    TRY(dataset_screen(kind, &job, tables, error));
    TRY(fit_run(&job, &watcher, result, error));
    conclude(call, result->reason, &result->model, MODEL_FILE);
    return STATUS_OK;
}

status command_fit(invocation *call, failure *error) {
    dataset tables = {0};
    fit_result result = {0};
    const status outcome = read_and_fit(call, &tables, &result, error);
    bundle_free(&result.model);
    dataset_free(&tables);
    return outcome;
}

status command_sweep(invocation *call, failure *error) {
    const model_kind *kind;
    monitor watcher;
    sweep_result result;
    const problem job = invocation_problem(call);
    TRY(begin(call, &kind, &watcher, error));
    const status outcome = sweep_run(&job, &watcher, &result, error);
    if (outcome == STATUS_OK)
        conclude(call, result.reason, &result.ranking, SWEEP_TABLE);
    bundle_free(&result.ranking);
    return outcome;
}

static bool lacks_a_source(const settings *values) {
    view_source one;
    for (size_t i = 0; dataset_source_at(values, i, &one); i++)
        if (!source_exists(one.source))
            return true;
    return !*values->data;
}

status command_resume(invocation *call, failure *error) {
    TRY(fit_recall_settings(call->ranks, call->operand, &call->values, error));
    bool is_sweep = folder_holds_sweep(call->operand);
    comm_broadcast(call->ranks, &is_sweep, sizeof is_sweep);
    const status outcome = (is_sweep ? command_sweep : command_fit)(call, error);
    if (outcome == STATUS_BAD_INPUT && !error->hint[0] && lacks_a_source(&call->values))
        failure_hint(error,
                     "if the data have moved, point to them with --data, --inputs and the like");
    return outcome;
}
