/* The state of one climb from one seed. Private to fit/. */
#pragma once

#include "fit/fit.h"
#include "fit/record.h"

enum { GAIN_WINDOW = 10 };

typedef struct {
    double *evaluations, *objective;
    size_t count, capacity;
    pool memory;
} trace;

/* Seconds of this invocation, on this rank. */
typedef struct {
    double began, collectives_before, start, evaluations, steps, checkpoints;
} stopwatch;

typedef struct {
    const problem *job;
    const model_kind *kind;
    const fingerprint *data_print;
    model model;
    lbfgs solver;
    trace trace;
    int64_t phase_steps;
    double recent[GAIN_WINDOW + 1]; /* the value after phase step s, at s % (GAIN_WINDOW + 1) */
    int64_t ended;                  /* STOP_CONVERGED, STOP_STALLED or STOP_NONE */
    double ended_tolerance;         /* in force when it ended */
    int64_t bit_exact;              /* 0 once a resume has left the path of an unbroken fit */
    bool is_saved;                  /* checkpoint.h5 holds this very state */
    bool newest_is_damaged;         /* then checkpoint.h5 must not replace the previous one */
    bool has_stepped, write_failed; /* in this invocation */
    stopwatch time;
    pool memory;
} run;

/* The climb of fit_run for one seed, in a folder that the caller has claimed. With
 * `*write_failed` the disk is at fault, not the seed. */
status run_once(const problem *job, const fingerprint *data_print, const monitor *watcher,
                fit_result *result, bool *write_failed, failure *error);

/* Room for `count` entries. Local. */
status trace_reserve(trace *steps, size_t count, failure *error);

/* Adds to a published model the trace, the names, the record and the words on why it stopped. */
void run_describe(run *state, stop_reason reason, bundle *out);
