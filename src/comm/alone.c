#include "comm/alone.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

/* With any of these Open MPI looks for other ranks, and then waits or aborts. */
static void forget_launcher(void) {
    unsetenv("SLURM_STEP_ID");
    unsetenv("PMIX_RANK");
    unsetenv("PMIX_NAMESPACE");
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

/* Open MPI 5 makes session folders in TMPDIR, and leaves them. One rank never uses them, so they go
 * in a private folder, which is removed at once: then even a killed run leaves nothing. */
static void start_in_private_folder(void) {
    const char *given = getenv("TMPDIR");
    char parent[PATH_MAX], folder[PATH_MAX + sizeof "/ardent-XXXXXX"];
    snprintf(parent, sizeof parent, "%s", given && *given ? given : P_tmpdir);
    snprintf(folder, sizeof folder, "%s/ardent-XXXXXX", parent);
    if (!mkdtemp(folder)) {
        MPI_Init(NULL, NULL);
        return;
    }
    setenv("TMPDIR", folder, 1);
    MPI_Init(NULL, NULL);
    setenv("TMPDIR", parent, 1);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void alone_start_mpi(void) {
    forget_launcher();
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    /* Open MPI 4: no daemon, and no session folders, for which lone runs would race. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    if (OMPI_MAJOR_VERSION >= 5)
        start_in_private_folder();
    else
        MPI_Init(NULL, NULL);
}
