/* The commands that climb: fit and resume. */
#include "cli/commands.h"

#include "base/machine.h"
#include "cli/console.h"
#include "fit/dataset.h"
#include "io/files.h"

static void conclude(invocation *call, const fit_result *result) {
    const char *folder = call->values.out;
    call->stopped_early = stopped_early(result->reason);
    console_summary(&result->model);
    if (call->stopped_early)
        log_warning(call->log, "stopped early (%s) with a checkpoint; go on with: ardent resume %s",
                    stop_reason_name(result->reason), console_quote(folder).text);
    else
        log_note(call->log, "Wrote %s in %s. For plots: ardent report %s",
                 path_join(folder, MODEL_FILE).text,
                 text_seconds(machine_seconds() - call->began).text, console_quote(folder).text);
}

static status read_and_fit(invocation *call, dataset *tables, fit_result *result, failure *error) {
    const model_kind *kind;
    problem job = invocation_problem(call);
    TRY(invocation_model(call, &kind, error));
    if (!call->values.out[0])
        return REFUSE(error, "--out is needed: it names the folder for the results");
    TRY(dataset_read(kind, FOR_FITTING, &job, tables, error));
    TRY(model_check_tables(kind, &job, error));
    TRY(fit_run(&job, &(monitor){.poll = console_poll, .began = call->began}, result, error));
    conclude(call, result);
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

status command_resume(invocation *call, failure *error) {
    TRY(fit_recall_settings(call->ranks, call->operand, &call->values, error));
    const status outcome = command_fit(call, error);
    if (outcome == STATUS_BAD_INPUT && !error->hint[0])
        failure_hint(error, "if the data have moved, point to them with --data and --inputs");
    return outcome;
}
