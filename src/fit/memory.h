/* What a fit will need of each node. Private to fit/. */
#pragma once

#include "fit/state.h"

/* Opens the model and the solver in the run's pool, whose pages are not touched yet. Collective.
 * Call memory_close_run whatever the status. */
status memory_open_run(run *state, failure *error);
void memory_close_run(run *state);

/* The model, its draft and their solvers alone. */
void memory_close_model(run *state);

/* This rank's peak, without and with the tables. Local. */
double memory_of_fitting(const run *state);
double memory_of_run(const run *state);
