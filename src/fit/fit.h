/* One fit, from its start or its checkpoint to model.h5. */
#pragma once

#include "fit/file_names.h"
#include "fit/progress.h"
#include "models/model.h"

/* Works in the folder settings->out, or in memory alone if that is empty. Collective. Free
 * result->model whatever the status; it borrows the names in the job's tables. */
status fit_run(const problem *job, const monitor *watcher, fit_result *result, failure *error);
