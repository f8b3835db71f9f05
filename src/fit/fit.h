/* One fit, from its start or its checkpoint to model.h5. */
#pragma once

#include "models/model.h"

#define MODEL_FILE "model.h5"
#define ROWS_FILE "training_rows.h5"
#define SHOWN_GROUP "shown" /* in that file, or in an old model */
#define CHECKPOINT_FILE "checkpoint.h5"
#define PREVIOUS_CHECKPOINT_FILE "checkpoint.prev.h5"
#define SWEEP_FILE "sweep.h5"
#define RANKING_FILE "ranking.h5"
#define BEST_FOLDER "best"

/* Checkpoints hold these numbers. */
typedef enum {
    STOP_NONE = 0,
    STOP_CONVERGED = 1,
    STOP_STALLED = 2,
    STOP_MAX_EVALS = 3,
    STOP_MAX_TIME = 4,
    STOP_REQUESTED = 5,
    STOP_TERMINATED = 6
} stop_reason;

const char *stop_reason_name(stop_reason reason);

/* The fit has work left, and a checkpoint to do it from. */
static inline bool stopped_early(stop_reason reason) {
    return reason >= STOP_MAX_TIME;
}

typedef struct {
    int64_t evaluations;
    double objective;
    double gain;  /* a step, lately; infinite until it is known */
    phrase stage; /* for the user; may be empty */
} progress;

/* Called on every rank before the first step, after each step and each checkpoint, and now and then
 * during long work; until the start is made, with no evaluations. Any rank may answer
 * STOP_REQUESTED, which may wait for a step and so must be repeated, or STOP_TERMINATED when only
 * --grace seconds are left. */
typedef struct {
    stop_reason (*poll)(void *context, const progress *now); /* may be null */
    void *context;
    double began;     /* machine_seconds() from which --max-time counts */
    bool needs_model; /* however early it stops: then no work is given up or left out */
} monitor;

typedef struct {
    stop_reason reason;
    bundle model; /* what model.h5 holds; empty if an early stop left no time for it */
} fit_result;

static inline bool fit_has_model(const fit_result *result) {
    return result->model.first != NULL;
}

/* Works in the folder settings->out, or in memory alone if that is empty. Collective. Free
 * result->model whatever the status; it borrows the names in the job's tables. */
status fit_run(const problem *job, const monitor *watcher, fit_result *result, failure *error);

/* Bytes on this rank. A fit peaks at tables + fitting. */
typedef struct {
    double tables, fitting;
    double predicting; /* a fitted model and predict's work space, less its arrays for each row */
} fit_memory;

/* What the job would need, found without fitting. Collective. */
status fit_estimate_memory(const problem *job, fit_memory *bytes, failure *error);

/* The settings that the run or sweep in `folder` was started with, overridden by those that the
 * user gave in `values`. Collective. */
status fit_recall_settings(const comm *ranks, const char *folder, settings *values, failure *error);

/* Local. */
bool folder_holds_sweep(const char *folder);
