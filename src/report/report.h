/* One self-contained HTML page on a fit or a sweep (docs/report.md). Local. */
#pragma once

#include "base/log.h"

/* `source` is a run folder, a sweep folder or a model file. `out` is the page or its folder; if it
 * is empty, the page goes beside the source. `label` may be empty too. Logs the file written. */
status report_write(const char *source, const char *out, const char *label, const logger *log,
                    failure *error);
