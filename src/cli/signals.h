/* SIGUSR1, SIGINT and SIGTERM ask a fit to checkpoint and stop. A second SIGINT ends it at once. */
#pragma once

#include "fit/progress.h"

/* Call it before MPI starts: a signal with no handler kills the rank. */
void signals_catch(void);

/* For commands with nothing to checkpoint: SIGINT and SIGTERM end the process again. */
void signals_release(void);

/* STOP_NONE, STOP_REQUESTED or STOP_TERMINATED, for this rank alone. */
stop_reason signals_received(void);
