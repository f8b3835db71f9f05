/* The options that the user left to the program. Collective. */
#pragma once

#include "models/model.h"

/* Before the tables are read: a run that goes on in `values->out` keeps what it was begun with,
 * whatever the defaults have become. */
void defaults_recall(const comm *ranks, command_id command, settings *values);

/* Once they are read, and are dense or sparse: settles --robust. `values` are the job's. */
void defaults_resolve(const problem *job, settings *values);
