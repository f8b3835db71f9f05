#include "cli/commands.h"

#include "base/numbers.h"

const command COMMANDS[] = {
    {"fit", "[CONFIG.ini]", COMMAND_FIT, true, false,
     "--model NAME --data SOURCE [--inputs SOURCE] --out DIR",
     "Fit a model, and write DIR/model.h5.", command_fit},
    {"sweep", "[CONFIG.ini]", COMMAND_SWEEP, true, false,
     "--model NAME --data SOURCE [--inputs SOURCE] [--folds K] --out DIR",
     "Fit many sizes, score each on held-out rows, and choose one.", command_sweep},
    {"resume", "DIR", COMMAND_RESUME, false, true, "[--max-evals N] [--max-time T]",
     "Go on with a fit or a sweep from its checkpoints.", command_resume},
    {"predict", "DIR", COMMAND_PREDICT, false, true,
     "[--data SOURCE] [--inputs SOURCE] --out FILE.h5",
     "Place new rows, fill their gaps, or decode latent points.", command_predict},
    {"report", "DIR", COMMAND_REPORT, false, true, "[--label NAME] [--out FILE.html]",
     "Write DIR/report.html: the findings and plots of a fit or a sweep.", command_report},
    {"export", "DIR|FILE.h5", COMMAND_EXPORT, false, true, "[--out FOLDER]",
     "Write the results as CSV, with row and column names.", command_export},
    {"eval", "MODEL.h5", COMMAND_EVAL, false, true, "--data SOURCE [--inputs SOURCE] --out FILE.h5",
     "Compute the objective and its gradient at stored parameters.", command_eval},
    {"simulate", "[CONFIG.ini]", COMMAND_SIMULATE, true, false, "--model NAME --out FILE.h5",
     "Draw data of known structure: /Y, and /X for models with inputs.", command_simulate},
};

const size_t COMMAND_TOTAL = COUNT_OF(COMMANDS);

problem invocation_problem(invocation *call) {
    return (problem){.ranks = call->ranks, .settings = &call->values, .log = call->log};
}

status invocation_model(invocation *call, const model_kind **kind, failure *error) {
    TRY(model_find(call->values.model, kind, error));
    TRY(settings_check_parts(&call->values, error));
    TRY(settings_check_views(&call->values, error));
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++)
        if (settings_given(&call->values, entry) && entry->role == ROLE_DEFINES &&
            !option_serves_model(entry, (*kind)->name))
            log_warning(call->log, "--%s means nothing to the %s model", entry->name,
                        (*kind)->name);
    return STATUS_OK;
}
