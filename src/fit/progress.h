/* What a fit tells its caller: how it is going, why it stopped, and its result. */
#pragma once

#include "io/bundle.h"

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

static inline const char *stop_reason_name(stop_reason reason) {
    static const char *const names[] = {"running",  "converged",   "stalled",   "max-evals",
                                        "max-time", "interrupted", "terminated"};
    return names[reason];
}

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
