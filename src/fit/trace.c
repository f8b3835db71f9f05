#include "fit/trace.h"

#include "base/numbers.h"

status trace_reserve(trace *steps, size_t count, failure *error) {
    if (count <= steps->capacity)
        return STATUS_OK;
    trace grown = {.count = steps->count, .capacity = max_size(count, 2 * steps->capacity + 1024)};
    grown.evaluations = pool_doubles(&grown.memory, grown.capacity, 1);
    grown.objective = pool_doubles(&grown.memory, grown.capacity, 1);
    const status result = pool_check(&grown.memory, error);
    if (result != STATUS_OK) {
        pool_free(&grown.memory);
        return result;
    }
    for (size_t i = 0; i < steps->count; i++) {
        grown.evaluations[i] = steps->evaluations[i];
        grown.objective[i] = steps->objective[i];
    }
    pool_free(&steps->memory);
    *steps = grown;
    return STATUS_OK;
}
