#include "comm/launch.h"

#include <stdlib.h>
#include <unistd.h>

#include <mpi.h>

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

static bool under_own_launcher(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK");
}

/* What the launcher believes that it started; 0 without one. */
static long tasks_expected(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE");
    if (getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO)) /* typed in the shell of srun --pty */
        return 1;
    return getenv("PMI_SIZE") ? number_in("PMI_SIZE") : number_in("SLURM_STEP_NUM_TASKS");
}

static status refuse_copies(long tasks, failure *error) {
    failure_describe(error, "the launcher started %ld separate copies, not %ld ranks of one job",
                     tasks, tasks);
    failure_hint(error, "launch with Open MPI's mpirun, or with srun --mpi=pmix");
    if (number_in("OMPI_COMM_WORLD_RANK") > 0 || number_in("PMI_RANK") > 0 ||
        number_in("SLURM_PROCID") > 0)
        *error = (failure){0};
    return STATUS_BAD_INPUT;
}

/* Skips the daemon and the network probes. */
static void prepare_to_run_alone(void) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0",
           0);                 /* lone runs would race for the same ones */
    unsetenv("SLURM_STEP_ID"); /* or Open MPI looks for other ranks, and aborts */
}

status launch_begin(comm *world, failure *error) {
    *world = (comm){0};
    const long tasks = tasks_expected();
    const bool speaks_pmi = getenv("PMI_FD") || getenv("PMI_PORT");
    if (!under_own_launcher()) {
        if (tasks > 1 && !speaks_pmi) /* MPI_Init would abort, or start one job a copy */
            return refuse_copies(tasks, error);
        if (tasks == 1 || !speaks_pmi)
            prepare_to_run_alone();
    }
    MPI_Init(NULL, NULL);
    *world = comm_duplicate(MPI_Comm_c2f(MPI_COMM_WORLD));
    return tasks > 1 && world->size == 1 ? refuse_copies(tasks, error) : STATUS_OK;
}

void launch_end(comm *world) {
    if (world->size == 0)
        return;
    MPI_Barrier(MPI_COMM_WORLD); /* the first rank to exit with an error has the others killed */
    comm_free(world);
    MPI_Finalize();
}
