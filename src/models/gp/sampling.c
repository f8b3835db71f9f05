#include "models/gp/sampling.h"

#include <string.h>

#include "base/random.h"

void sampling_take_rows(const problem *job, const double *values, size_t stride, size_t width,
                        size_t count, double *sample) {
    const shard rows = problem_data(job)->rows;
    memset(sample, 0, count * width * sizeof *sample);
    for (size_t i = 0; i < count; i++) {
        const shard run = shard_even(rows.total, (int)i, (int)count);
        const global_row row =
            run.first + random_bits(job->settings->seed, STREAM_INDUCING, i, 0) % run.count;
        if (shard_holds(rows, row))
            memcpy(sample + i * width, values + (row - rows.first) * stride,
                   width * sizeof *sample);
    }
    comm_sum(job->ranks, sample, count * width);
}
