/* Starting and ending MPI, for programs that own the process. */
#pragma once

#include "comm/comm.h"

/* Gives all ranks. Refuses a launch that started separate one-rank copies; then only the first
 * copy gets a message, and the others an empty one. Call launch_end whatever the status. */
status launch_begin(comm *world, failure *error);
void launch_end(comm *world);
