/* Groups of ranks take fits from one list. The world's root keeps the list, and answers the other
 * groups between the steps of its own fits: that needs no thread and no one-sided MPI. */
#pragma once

#include "sweep/trial.h"

/* Runs the trials in order. `job` is this rank's group and its tables; the groups are equal runs
 * of the world's ranks. `*reason` is STOP_NONE unless the sweep stopped early. Collective over the
 * world. */
status queue_run(const sweep_plan *plan, const comm *world, const problem *job, const trial *trials,
                 size_t count, const monitor *watcher, stop_reason *reason, failure *error);
