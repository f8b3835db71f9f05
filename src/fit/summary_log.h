/* A logger for what bears on a result: the summary repeats it. Local. */
#pragma once

#include "base/log.h"
#include "io/bundle.h"

typedef struct {
    const logger *log;
    bundle *kept;
    bool keeps_notes; /* as findings; else only warnings are kept */
} summary_keeper;

static inline void summary_keep(void *context, log_level level, const char *line) {
    const summary_keeper *keeper = context;
    log_line(keeper->log, level, "%s", line);
    if (level == LOG_WARNING || keeper->keeps_notes)
        bundle_add_line(keeper->kept,
                        level == LOG_WARNING ? "summary/warnings" : "summary/findings", "%s", line);
}
