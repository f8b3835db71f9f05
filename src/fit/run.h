/* One fit from one seed. Private to fit/. */
#pragma once

#include "fit/progress.h"
#include "fit/record.h"
#include "io/files.h"

typedef struct {
    const fingerprint *data_print;
    const folder_hold *hold; /* the root's, on the job's folder if it names one */
    bool has_rival_starts;
} run_context;

/* Collective. */
status run_once(const problem *job, run_context around, const monitor *watcher, fit_result *result,
                failure *error);
