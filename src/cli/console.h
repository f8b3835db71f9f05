/* All that is printed. Only the root speaks: a live line on a terminal, plain lines in a log. */
#pragma once

#include "base/log.h"
#include "config/settings.h"
#include "fit/progress.h"

/* `values` is null until the arguments have been read. */
void console_begin(bool is_root, const settings *values);
const logger *console_logger(void);

/* A monitor's poll and a problem's tick. The poll also answers for the signals received. */
stop_reason console_poll(void *unused, const progress *now);
bool console_tick(void *unused, double fraction_done);

/* The lines under summary/. */
void console_summary(const bundle *result);

void console_error(const failure *error);
