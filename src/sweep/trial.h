/* One fit of a sweep, and the score.h5 that marks it as finished or failed. */
#pragma once

#include "sweep/plan.h"

typedef struct {
    status result;      /* of the fit: a failure is recorded, and does not end the sweep */
    stop_reason reason; /* if it did not fail */
    int64_t evaluations;
    double objective;
    double in_use; /* of the first size; NaN if the model does not say */
} trial_outcome;

/* Runs or resumes it on the job's ranks, whose tables hold all rows. A failed fit leaves its
 * reason in `error`. The watcher has a poll. The status is that of writing score.h5. Collective. */
status trial_run(const sweep_plan *plan, const problem *job, trial fit, const monitor *watcher,
                 trial_outcome *outcome, failure *error);

/* The rest are local. */

/* What score.h5 says. Where the fit failed, so does this, with the recorded status and reason. */
status trial_recall(const sweep_plan *plan, trial fit, trial_outcome *outcome, failure *error);

/* Finished, and neither a higher budget nor a tighter tolerance would now take it further. */
bool trial_is_done(const sweep_plan *plan, trial fit);

/* Adds this rank's even share of the held-out rows' log_density to the bundle. */
status trial_read_scores(const sweep_plan *plan, const comm *ranks, trial fit, bundle *scores,
                         failure *error);

/* The name of the candidate in best/, or "". */
phrase trial_in_best(const char *folder);
