/* Starting MPI for one rank that no launcher serves. */
#pragma once

/* MPI_Init, with no daemon, no network probes and no files left behind. */
void alone_start_mpi(void);
