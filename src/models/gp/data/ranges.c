#include "models/gp/data/ranges.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "models/gp/data/sampling.h"
#include "models/moments.h"

enum { MOST_ROWS = 256, LEAST_ENTRIES = 10 };

/* The limits lie this many times the distance between the outer deciles beyond them: 6.4 standard
 * deviations from the mean of a Gaussian. */
#define FENCE 2.0

static void fence_column(double *entries, size_t count, double *low, double *high,
                         bool *is_near_constant) {
    if (count < LEAST_ENTRIES) {
        *is_near_constant = true;
        return;
    }
    qsort(entries, count, sizeof *entries, compare_doubles);
    for (size_t first = 0; first + count / 2 < count; first++)
        *is_near_constant |= entries[first] == entries[first + count / 2];
    const double lower = entries[count / 10], upper = entries[count - 1 - count / 10];
    if (!*is_near_constant) {
        *low = fmax(*low, lower - FENCE * (upper - lower));
        *high = fmin(*high, upper + FENCE * (upper - lower));
    }
}

static status fence_columns(const problem *job, const table *rows, const extreme_values *extremes,
                            pool *scratch, const usual_ranges *out, failure *error) {
    const size_t D = rows->columns, count = min_size(MOST_ROWS, rows->rows.total);
    double *sample = pool_doubles(scratch, count, D), entries[MOST_ROWS];
    const moments whole = moments_create(D, scratch);
    TRY(comm_check_pool(job->ranks, scratch, error));
    moments_measure(job->ranks, rows, &whole);
    sampling_take_entries(job, rows, count, sample);
    for (size_t d = 0; d < D; d++) {
        double *low = &out->limits[d], *high = &out->limits[D + d];
        *low =
            fmax(whole.least[d], extremes_any(extremes) ? extremes->columns[d].least : -INFINITY);
        *high = fmin(whole.most[d], extremes_any(extremes) ? extremes->columns[d].most : INFINITY);
        size_t observed = 0;
        for (size_t n = 0; n < count; n++)
            if (sample[n * D + d] >= *low && sample[n * D + d] <= *high)
                entries[observed++] = sample[n * D + d];
        fence_column(entries, observed, low, high, &out->is_near_constant[d]);
    }
    return STATUS_OK;
}

status ranges_find(const problem *job, const table *rows, const extreme_values *extremes,
                   pool *memory, usual_ranges *out, failure *error) {
    *out = (usual_ranges){pool_doubles(memory, 2, rows->columns),
                          pool_take(memory, rows->columns, sizeof(bool))};
    TRY(comm_check_pool(job->ranks, memory, error));
    pool scratch = {0};
    const status result = fence_columns(job, rows, extremes, &scratch, out, error);
    pool_free(&scratch);
    return result;
}
