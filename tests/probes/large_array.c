/* Sums an array of over 2 GiB across the ranks, and writes it from the last through the root.
 * usage: large_array FILE.  Element i ends as i times the number of ranks. */
#include "comm/launch.h"
#include "io/store.h"

enum { ROWS = (1 << 21) + 3, COLUMNS = 128 };

static status sum_and_write(const comm *ranks, const char *path, bundle *out, failure *error) {
    const size_t count = (size_t)ROWS * COLUMNS;
    double *values = pool_doubles(&out->memory, ROWS, COLUMNS);
    TRY(comm_check_pool(ranks, &out->memory, error));
    for (size_t i = 0; i < count; i++)
        values[i] = (double)i;
    comm_sum(ranks, values, count);
    const shard rows = comm_shard_of_counts(ranks, ranks->rank == ranks->size - 1 ? ROWS : 0);
    bundle_put_rows(out, "rows", values, rows, COLUMNS);
    return store_write(ranks, path, NULL, out, error);
}

int main(int count, char **words) {
    comm world;
    failure error;
    bundle out = {0};
    status result = launch_begin(&world, &error);
    if (result == STATUS_OK)
        result = count == 2 ? sum_and_write(&world, words[1], &out, &error) : STATUS_BAD_INPUT;
    bundle_free(&out);
    launch_end(&world);
    return (int)result;
}
