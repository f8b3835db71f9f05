/* A long table is sampled by the rows' hashes, which keeps equal rows together. */
#include "models/linear/verdict/duplicate_rows.h"

#include <stdlib.h>

#include "base/random.h"

enum { USUAL_SAMPLE = 20000 };

static int rising(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

status duplicate_rows_measure(const problem *job, pool *memory, double *share, failure *error) {
    const table *data = problem_data(job);
    const uint64_t thinning = 1 + data->rows.total / USUAL_SAMPLE;
    uint64_t *mine = pool_take(memory, data->rows.count, sizeof *mine);
    TRY(comm_check_pool(job->ranks, memory, error));
    size_t count = 0;
    for (size_t n = 0; n < data->rows.count; n++) {
        mine[count] = random_bits(0, STREAM_FINGERPRINT, table_hash_row(data, n),
                                  table_hash_row(problem_inputs(job), n));
        count += mine[count] % thinning == 0;
    }
    const shard sample = comm_shard_of_counts(job->ranks, count);
    uint64_t *all = pool_take(memory, sample.total, sizeof *all);
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t i = 0; i < count; i++)
        all[sample.first + i] = mine[i];
    comm_sum_integers(job->ranks, all, sample.total);
    qsort(all, sample.total, sizeof *all, rising);
    *share = 0;
    for (size_t i = 1; i < sample.total; i++)
        *share += (all[i] == all[i - 1]) / (double)sample.total;
    return STATUS_OK;
}
