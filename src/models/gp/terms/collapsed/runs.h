/* Scattered gaps give each column a pattern, and each pattern has M x M arrays. So an evaluation
 * goes over the rows once for each run of patterns, and its memory does not grow as D M^2. Local.
 */
#pragma once

#include "base/numbers.h"
#include "models/gp/data/targets.h"
#include "models/gp/terms/collapsed/sums.h"

/* A pattern takes 12 M^2 bytes. With so many in a run, repeating the pair loop costs little. */
enum { RUN_BYTES = 24 << 20, LEAST_RUN_LENGTH = 128 };

static inline size_t runs_count(const targets *Y, size_t points) {
    const size_t longest = max_size(LEAST_RUN_LENGTH, RUN_BYTES / (12 * points * points));
    return (Y->pattern_count + longest - 1) / longest;
}

static inline pattern_run runs_at(const targets *Y, size_t points, size_t index) {
    const shard even = shard_even(Y->pattern_count, (int)index, (int)runs_count(Y, points));
    const pattern *first = &Y->patterns[even.first], *last = first + even.count - 1;
    return (pattern_run){even.first, even.count, first->first,
                         last->first + last->columns - first->first};
}

static inline size_t runs_most_patterns(const targets *Y, size_t points) {
    return runs_at(Y, points, 0).count;
}

static inline size_t runs_most_columns(const targets *Y, size_t points) {
    size_t most = 0;
    for (size_t index = 0; index < runs_count(Y, points); index++)
        most = max_size(most, runs_at(Y, points, index).columns);
    return most;
}
