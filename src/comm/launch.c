#include "comm/launch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

#include "comm/alone.h"

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* An interactive shell ignores Ctrl-Z, which a script or ardent itself does not. */
static bool is_interactive_shell(long process) {
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    unsigned long long ignored = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "SigIgn:", strlen("SigIgn:")) == 0)
            ignored = strtoull(line + strlen("SigIgn:"), NULL, 16);
    fclose(file);
    return ignored >> (SIGTSTP - 1) & 1;
}

/* Under srun --pty, a command that is typed runs in one task alone, however many there are. */
static bool typed_under_srun(void) {
    return getenv("SLURM_PTY_PORT") && (is_interactive_shell(number_in("SLURM_TASK_PID")) ||
                                        (isatty(STDIN_FILENO) && !getenv("PMIX_RANK")));
}

/* What the launcher believes that it started; 0 without one. */
static long tasks_expected(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE");
    if (typed_under_srun())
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

status launch_begin(comm *world, failure *error) {
    *world = (comm){0};
    const long tasks = tasks_expected();
    const bool under_mpirun = getenv("OMPI_COMM_WORLD_SIZE");
    const bool served =
        under_mpirun || getenv("PMIX_RANK") || getenv("PMI_FD") || getenv("PMI_PORT");
    if (tasks > 1 && !served) /* MPI_Init would abort, or start one job a copy */
        return refuse_copies(tasks, error);
    /* As in comm_duplicate, for the communicators that ScaLAPACK makes. */
    setenv("OMPI_MCA_coll_han_reproducible", "1", 0);
    /* One task needs no server, and Slurm's would admit only the task's first command. */
    if (!served || (tasks == 1 && !under_mpirun))
        alone_start_mpi();
    else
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
