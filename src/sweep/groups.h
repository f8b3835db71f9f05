/* Splitting the ranks into groups, each with its own copy of the tables. */
#pragma once

#include "sweep/plan.h"

/* Says what memory the trials need, refuses them if a node has too little, and else runs them as
 * queue_run does. `job` is on all ranks, and `group_size` divides their number. Collective. */
status groups_run(sweep_plan *plan, const problem *job, int group_size, const trial *trials,
                  size_t count, const monitor *watcher, stop_reason *reason, failure *error);
