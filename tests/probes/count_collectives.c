/* Counts, through the MPI profiling interface, the collectives of each step of a fit.
 * usage: count_collectives MODEL HISTORY.  Prints a line a step: its evaluations and collectives.
 */
#include <stdio.h>

#include "ardent.h"
#include "base/random.h"

enum { ROWS = 40, COLUMNS = 5 };
static long long collectives;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    collectives++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    collectives++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

static int print_step(void *before, long long evaluations, double objective) {
    (void)objective;
    printf("%lld %lld\n", evaluations - *(long long *)before, collectives);
    *(long long *)before = evaluations;
    collectives = 0;
    return 0;
}

int main(int count, char **words) {
    static double entries[2][ROWS * COLUMNS];
    int rank;
    long long before = 0;
    if (count != 3)
        return 2;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (uint64_t i = 0; i < (uint64_t)ROWS * COLUMNS; i++) {
        entries[1][i] = random_normal((uint64_t)rank, STREAM_START, i / COLUMNS, i % 2);
        entries[0][i] =
            entries[1][i] + 0.1 * random_normal((uint64_t)rank, STREAM_TRUE_NOISE, i, 0);
    }
    ardent_context *context = ardent_create(MPI_COMM_WORLD);
    ardent_set(context, "model", words[1]);
    ardent_set(context, "history", words[2]);
    ardent_set(context, "noise-model", "shared");
    ardent_set(context, "robust", "off");
    ardent_set(context, "offsets", "off");
    ardent_set(context, "inducing", "10");
    ardent_set(context, "max-evals", "50");
    ardent_on_progress(context, rank == 0 ? print_step : NULL, &before);
    const ardent_table data = {entries[0], ROWS, COLUMNS}, inputs = {entries[1], ROWS, COLUMNS};
    ardent_result *fitted;
    const ardent_status outcome =
        ardent_fit(context, &data, words[1][0] == 'g' ? NULL : &inputs, &fitted);
    ardent_release(fitted);
    ardent_destroy(context);
    MPI_Finalize();
    return (int)outcome;
}
