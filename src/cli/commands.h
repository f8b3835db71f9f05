/* The commands. Each is collective, and returns the same status on every rank. */
#pragma once

#include "fit/fit.h"

typedef struct {
    const comm *ranks;
    const logger *log;
    settings values;
    const char *operand; /* the word that is not an option, or null */
    double began;        /* machine_seconds() when the process started */
    bool stopped_early;  /* set by the command: the exit status is then 75 */
} invocation;

typedef struct {
    const char *name;
    const char *operand; /* as the help shows it */
    command_id id;
    bool operand_is_config, operand_needed;
    const char *usage, *purpose;
    status (*run)(invocation *call, failure *error);
} command;

extern const command COMMANDS[];
extern const size_t COMMAND_TOTAL;

status command_fit(invocation *call, failure *error);
status command_sweep(invocation *call, failure *error);
status command_resume(invocation *call, failure *error);
status command_eval(invocation *call, failure *error);
status command_predict(invocation *call, failure *error);
status command_report(invocation *call, failure *error);
status command_export(invocation *call, failure *error);
status command_simulate(invocation *call, failure *error);

/* The job with no tables yet. */
problem invocation_problem(invocation *call);

/* The model that the settings name, with a warning for each given option that it does not use. */
status invocation_model(invocation *call, const model_kind **kind, failure *error);
